#include "capture/state.h"

#include <stdatomic.h>

#include <utrace/cpu.h>

#include "capture/parts.h"

/* The build renames the inline path's two variables, to ut_cpu_state and ut_this_thread, in all of
 * the library. The public names are defined here alone, since the dynamic linker may bind them to
 * another copy of the library, which this one must then leave alone. */
#undef u_trace_cpu_state
#undef u_trace_scope_thread

uint32_t ut_cpu_state = U_TRACE_STATE_UNKNOWN_;
__attribute__((used))
U_TRACE_THREAD_LOCAL_ struct u_trace_thread ut_this_thread = {.state = UT_NO_STATE};

/* This one is no alias, because a copy relocation may move a public variable into the executable.
 * That never happens to a thread-local variable. */
U_TRACE_API uint32_t u_trace_cpu_state = U_TRACE_STATE_UNKNOWN_;
extern U_TRACE_API U_TRACE_THREAD_LOCAL_ struct u_trace_thread u_trace_this_thread
    __attribute__((alias("ut_this_thread")));
extern U_TRACE_API U_TRACE_THREAD_LOCAL_ struct u_trace_thread u_trace_scope_thread
    __attribute__((alias("ut_this_thread")));

static atomic_uint gap_count;

/* If a program links the static library and exports its symbols, plug-ins that use the shared
 * library bind to the program's copy. The linker takes only the object files that the program
 * needs, so a plug-in would get part of each copy. Referring to one public name from each source
 * file makes it take them all. */
__asm__(".globl u_trace_capture_start, u_trace_end, u_trace_scope_begin_format, u_trace_next_id\n"
        ".globl u_trace_gpuvis_init, u_trace_print_field, u_trace_toggles_set, u_trace_state_init\n"
        ".globl u_trace_context_init, u_trace_init, u_trace_clone_append, u_trace_frame_end\n"
        ".globl u_trace_scope_open_args, u_trace_context_init_any, u_trace_set_log_callback\n"
        ".globl u_trace_gl_scope_end");
#if UT_HAVE_VULKAN
__asm__(".globl u_trace_vk_device_create, u_trace_vk_queue_create, u_trace_vk_attach\n"
        ".globl u_trace_vk_scope_end, u_trace_vk_end, u_trace_vk_submit");
#endif

struct u_trace_thread *u_trace_find_thread(void)
{
    return &ut_this_thread;
}

static uint32_t fresh_state(void)
{
    static atomic_uint changes;
    return UT_FIRST_STATE + 2 * (atomic_fetch_add(&changes, 1) % (1u << 30));
}

/* Whether the program's inline code runs on this copy of the library. */
static bool owns_public_names(void)
{
    /* Volatile, or the compiler would answer from what it sees here. */
    const void *volatile public_variable = &u_trace_this_thread;
    return public_variable == &ut_this_thread;
}

/* It repeats if another thread changes the state meanwhile, so that the last value wins. */
static void update_public_state(void)
{
    if (!owns_public_names())
        return;
    uint32_t state;
    do {
        state = __atomic_load_n(&ut_cpu_state, __ATOMIC_SEQ_CST);
        __atomic_store_n(&u_trace_cpu_state, state, __ATOMIC_SEQ_CST);
    } while (state != __atomic_load_n(&ut_cpu_state, __ATOMIC_SEQ_CST));
}

void ut_state_set(bool on)
{
    gap_count += !on;
    __atomic_store_n(&ut_cpu_state, on ? fresh_state() : U_TRACE_STATE_OFF_, __ATOMIC_SEQ_CST);
    update_public_state();
}

void ut_state_invalidate(void)
{
    /* If the exchange fails, another thread has changed the state, which serves as well. */
    uint32_t state = ut_state();
    if (state >= UT_FIRST_STATE)
        __atomic_compare_exchange_n(&ut_cpu_state, &state, fresh_state(), false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_RELAXED);
    update_public_state();
}

void ut_state_after_fork(void)
{
    gap_count++;
    __atomic_store_n(&ut_cpu_state, U_TRACE_STATE_UNKNOWN_, __ATOMIC_SEQ_CST);
    update_public_state();
}

uint32_t ut_state(void)
{
    return __atomic_load_n(&ut_cpu_state, __ATOMIC_ACQUIRE);
}

unsigned ut_state_gap_count(void)
{
    return gap_count;
}
