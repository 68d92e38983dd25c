#include "capture/thread_chunk.h"

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/keep_errno.h"
#include "base/stack_bounds.h"
#include "capture/buffer.h"
#include "capture/state.h"
#include "capture/ticks.h"

enum {
    WORD = 8,
    THREAD_RECORD_SIZE = sizeof(struct ut_record) + sizeof(struct ut_thread_record),
    MAX_FIBER_SIZE = sizeof(struct ut_record) + sizeof(struct ut_fiber_record),
    FRESH_ROOM = UT_CHUNK_SIZE - sizeof(struct ut_chunk) - THREAD_RECORD_SIZE,

    /* At most this many words stay reserved for ends. Scopes that never end on this thread would
     * otherwise reserve all of every chunk. */
    MAX_KEPT_WORDS = 1024,

    /* The kernel puts more than this on the stack to call a signal handler. */
    MIN_SIGNAL_FRAME = 512,
};

static U_TRACE_THREAD_LOCAL_ struct {
    struct ut_thread_record identity; /* its id is 0 before the first event */
    uint32_t state;                   /* the thread's cached state, during a write */

    struct ut_fiber_record fiber;
    uint32_t fiber_name_size;
    unsigned fiber_gap_count; /* ut_state_gap_count() when it was set */
    bool fiber_is_unwritten;
} self;

static atomic_bool inline_allowed, has_exit_hook;
static pthread_key_t exit_key;

void ut_thread_chunk_allow_inline(bool allowed)
{
    inline_allowed = allowed;
}

static struct ut_chunk *own_chunk(void)
{
    return (struct ut_chunk *)u_trace_scope_thread.chunk;
}

static void *free_bytes(void)
{
    return (char *)own_chunk() + u_trace_scope_thread.chunk->used;
}

uint64_t ut_thread_chunk_stamp(void)
{
    return ut_ticks_stamp((enum ut_tick_source)ut_buffer()->header->counter);
}

bool ut_thread_chunk_has_room(uint32_t size)
{
    const struct u_trace_thread *thread = &u_trace_scope_thread;
    return thread->chunk && thread->chunk->used + size + WORD * thread->depth <= UT_CHUNK_SIZE;
}

void ut_thread_chunk_publish(uint32_t size, uint32_t end_size)
{
    struct u_trace_thread *thread = &u_trace_scope_thread;
    thread->depth += end_size / WORD;
    __atomic_store_n(&thread->chunk->used, thread->chunk->used + size, __ATOMIC_RELEASE);
}

static bool is_own_stack(uint64_t address)
{
    return !self.identity.stack_size ||
           address - self.identity.stack_start < self.identity.stack_size;
}

bool ut_thread_chunk_is_on_own_stack(uintptr_t stack_pointer)
{
    return !self.fiber.fiber && is_own_stack(stack_pointer);
}

/* True if a signal handler interrupted a write and then left through siglongjmp(), so that the
 * write will never end. A handler that is still running is at least MIN_SIGNAL_FRAME below the
 * stack pointer of that write, or on the alternate stack. */
static bool handler_jumped_out(uint32_t writers_stack, uintptr_t stack_pointer)
{
    UT_KEEP_ERRNO;
    int32_t height = (int32_t)((uint32_t)stack_pointer - writers_stack);
    bool is_same_stack = height <= MIN_SIGNAL_FRAME ||
                         (is_own_stack(stack_pointer) && is_own_stack(stack_pointer - height));
    stack_t alternate;
    return height > -MIN_SIGNAL_FRAME && is_same_stack && sigaltstack(NULL, &alternate) == 0 &&
           !(alternate.ss_flags & SS_ONSTACK);
}

bool ut_thread_chunk_begin_write(uintptr_t stack_pointer)
{
    struct u_trace_thread *thread = &u_trace_scope_thread;
    uint32_t state = __atomic_load_n(&thread->state, __ATOMIC_RELAXED);
    /* An even value is the stack pointer of a write in progress: see struct u_trace_thread. */
    if (UT_UNLIKELY(state % 2 == 0)) {
        if (!handler_jumped_out(state, stack_pointer))
            return false;
        state = UT_NO_STATE;
    }
    u_trace_begin_write_(thread, stack_pointer);
    self.state = state;
    return true;
}

void ut_thread_chunk_end_write(bool stay_slow)
{
    u_trace_end_write_(&u_trace_scope_thread, stay_slow ? UT_NO_STATE : self.state);
}

static void write_identity(enum ut_record_type type)
{
    struct ut_record *record = free_bytes();
    *record =
        (struct ut_record){.stamp = ut_thread_chunk_stamp() | type, .size = sizeof(self.identity)};
    memcpy(record + 1, &self.identity, sizeof(self.identity));
    ut_thread_chunk_publish(THREAD_RECORD_SIZE, 0);
}

static void write_fiber(void)
{
    struct ut_record *record = free_bytes();
    uint32_t size = (uint32_t)sizeof(self.fiber.fiber) + UT_ALIGN(self.fiber_name_size, WORD);
    *record = (struct ut_record){UT_RECORD_FIBER, self.fiber_name_size, size};
    memcpy(record + 1, &self.fiber, sizeof(self.fiber)); /* a fixed size is faster to copy */
    ut_thread_chunk_publish((uint32_t)sizeof(*record) + size, 0);
    self.fiber_is_unwritten = false;
}

/* The pointer changes first, so that a jump out of a signal handler never leaves the thread with a
 * chunk that it has closed. */
static bool switch_chunk(void)
{
    struct ut_chunk *fresh = ut_buffer_open_chunk(&self.identity), *old = own_chunk();
    if (!fresh)
        return false;
    u_trace_scope_thread.chunk = &fresh->inline_part;
    if (old)
        ut_buffer_close_chunk(old);
    return true;
}

void ut_thread_chunk_after_fork(void)
{
    u_trace_scope_thread = (struct u_trace_thread){.state = UT_NO_STATE};
    memset(&self, 0, sizeof(self));
}

/* The reader closes the thread's open scopes when it reads of the exit. */
static void on_thread_exit(void *unused)
{
    (void)unused;
    u_trace_begin_write_(&u_trace_scope_thread, (uintptr_t)__builtin_frame_address(0));
    u_trace_scope_thread.depth = 0;
    if (own_chunk()) {
        prctl(PR_GET_NAME, self.identity.name);
        if (ut_thread_chunk_has_room(THREAD_RECORD_SIZE) || switch_chunk())
            write_identity(UT_RECORD_THREAD_EXIT);
        ut_buffer_put_spare_chunk(own_chunk());
        ut_buffer_wake_drain(UT_DRAIN_IDLE);
    }
    u_trace_scope_thread.chunk = NULL;
    memset(&self, 0, sizeof(self));
    u_trace_end_write_(&u_trace_scope_thread, UT_NO_STATE);
}

static void add_exit_hook(void)
{
    has_exit_hook = pthread_key_create(&exit_key, on_thread_exit) == 0;
}

void ut_thread_chunk_remove_exit_hook(void)
{
    if (atomic_exchange(&has_exit_hook, false))
        pthread_key_delete(exit_key);
}

static void start_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static atomic_uint writers;
    const struct ut_stack_bounds stack = ut_stack_bounds();
    self.identity = (struct ut_thread_record){.id = atomic_fetch_add(&writers, 1) + 1,
                                              .tid = gettid(),
                                              .stack_start = stack.start,
                                              .stack_size = stack.size};
    prctl(PR_GET_NAME, self.identity.name);

    u_trace_scope_thread.chunk = (struct u_trace_chunk *)ut_buffer_take_spare_chunk();
    if (ut_thread_chunk_has_room(THREAD_RECORD_SIZE)) {
        write_identity(UT_RECORD_THREAD);
    } else if (own_chunk()) {
        ut_buffer_close_chunk(own_chunk());
        u_trace_scope_thread.chunk = NULL;
    }

    pthread_once(&once, add_exit_hook);
    if (has_exit_hook)
        pthread_setspecific(exit_key, &self);
}

/* Brings the thread up to date with `state`, and finds it `size` bytes. */
static __attribute__((noinline)) bool prepare(uint32_t state, uint32_t size)
{
    UT_KEEP_ERRNO;
    struct u_trace_thread *thread = &u_trace_scope_thread;
    self.state = UT_NO_STATE;
    if (!self.identity.id)
        start_thread();
    thread->depth = UT_MIN(thread->depth, MAX_KEPT_WORDS);
    /* U_TRACE_FIBER_LEAVE() is not recorded while scopes are off, so assume that the thread is back
     * on its own stack. */
    if (self.fiber.fiber && self.fiber_gap_count != ut_state_gap_count()) {
        self.fiber.fiber = self.fiber_name_size = 0;
        self.fiber_is_unwritten = true;
    }

    size += self.fiber_is_unwritten ? MAX_FIBER_SIZE : 0;
    bool ready = ut_thread_chunk_has_room(size) && ut_buffer_is_current(own_chunk());
    if (!ready && size + WORD * thread->depth <= FRESH_ROOM)
        ready = switch_chunk();
    if (ready && self.fiber_is_unwritten)
        write_fiber();
    if (ready && state >= UT_FIRST_STATE && inline_allowed)
        self.state = state;
    ut_buffer_wake_drain(UT_DRAIN_IDLE);
    return ready;
}

void *ut_thread_chunk_reserve(uint32_t size)
{
    const uint32_t state = ut_state();
    return UT_LIKELY(self.state == state && ut_thread_chunk_has_room(size)) || prepare(state, size)
               ? free_bytes()
               : NULL;
}

void *ut_thread_chunk_reserve_end(uint32_t size)
{
    struct u_trace_thread *thread = &u_trace_scope_thread;
    thread->depth -= UT_MIN(thread->depth, size / WORD);
    /* If no new chunk can be had, the old one still has the room that was kept. */
    return ut_thread_chunk_reserve(size) || ut_thread_chunk_has_room(size) ? free_bytes() : NULL;
}

bool ut_thread_chunk_set_fiber(uint64_t fiber, const char *name)
{
    uint32_t size = 0;
    for (; size < sizeof(self.fiber.name) && name[size]; size++)
        self.fiber.name[size] = name[size];
    self.fiber.fiber = fiber;
    self.fiber_name_size = size;
    self.fiber_gap_count = ut_state_gap_count();
    self.fiber_is_unwritten = true;
    if (ut_thread_chunk_reserve(MAX_FIBER_SIZE) && self.fiber_is_unwritten)
        write_fiber();
    return !self.fiber_is_unwritten;
}
