#include "capture/state.h"

#include <stdatomic.h>

#include <utrace/cpu.h>

#include "capture/parts.h"

uint32_t u_trace_cpu_state = U_TRACE_STATE_UNKNOWN_;

/* A program that links the static library and exports its symbols lends them to plug-ins that use
 * the shared one. Half of each copy would share this state but not a buffer, so whoever links it
 * gets every file that has public names: one name from each. */
__asm__(".globl u_trace_capture_start, u_trace_end, u_trace_scope_begin_format, u_trace_next_id\n"
        ".globl u_trace_gpuvis_init, u_trace_print_field, u_trace_toggles_set, u_trace_state_init\n"
        ".globl u_trace_context_init, u_trace_init, u_trace_clone_append");
#if UT_HAVE_VULKAN
__asm__(".globl u_trace_vk_device_create, u_trace_vk_queue_create, u_trace_vk_attach\n"
        ".globl u_trace_vk_end, u_trace_vk_submit");
#endif

static uint32_t fresh_state(void)
{
    static atomic_uint changes;
    return UT_FIRST_STATE + atomic_fetch_add(&changes, 1) % (UT_NO_STATE - UT_FIRST_STATE);
}

void ut_state_set(bool on)
{
    __atomic_store_n(&u_trace_cpu_state, on ? fresh_state() : U_TRACE_STATE_OFF_, __ATOMIC_SEQ_CST);
}

void ut_state_nudge(void)
{
    /* Losing the race is as good as winning it: the state has changed. */
    uint32_t state = ut_state();
    if (state >= UT_FIRST_STATE)
        __atomic_compare_exchange_n(&u_trace_cpu_state, &state, fresh_state(), false,
                                    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
}

void ut_state_forget(void)
{
    __atomic_store_n(&u_trace_cpu_state, U_TRACE_STATE_UNKNOWN_, __ATOMIC_SEQ_CST);
}

uint32_t ut_state(void)
{
    return __atomic_load_n(&u_trace_cpu_state, __ATOMIC_ACQUIRE);
}
