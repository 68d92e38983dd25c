#include "collector.h"

#include <string.h>

#include "base/clock.h"
#include "base/keep_errno.h"
#include "base/lifecycle.h"
#include "base/log.h"
#include "base/thread.h"

#define INTERVAL_NS (5 * UT_NS_PER_MS)

/* Every command of an out-of-order queue is asked about in each pass. With this much more pause for
 * each, the thread's share of a core stays small however many there are. */
#define PAUSE_FOR_COMMAND_NS 2000

/* The thread blocks after this many passes without a command, which is longer than a slow frame. So
 * a program that keeps enqueuing never pays for waking it. */
#define IDLE_PASSES 20

/* How long exit waits for commands that the program has left running. */
#define EXIT_WAIT_NS ((uint64_t)UT_NS_PER_S)
#define EXIT_INTERVAL_NS (2 * UT_NS_PER_MS)

enum thread_state {
    NOT_STARTED,
    POLLING,
    BLOCKED,
    ABSENT, /* it could not start, or has been stopped: the program's threads collect */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ut_cl_track *tracks;
static unsigned device_count;

static atomic_uint state;
static pthread_t thread;
static bool has_thread;

/* Releasing an event may run a callback of the program, which may call OpenCL again. */
static _Thread_local unsigned lock_depth;

static void take_lock(void)
{
    if (lock_depth++ == 0)
        pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    if (--lock_depth == 0)
        pthread_mutex_unlock(&lock);
}

static struct ut_cl_collected collect(enum ut_cl_collect_mode mode)
{
    UT_KEEP_ERRNO;
    struct ut_cl_collected collected = {0};
    take_lock();
    for (struct ut_cl_track *track = tracks; track && lock_depth == 1; track = track->next)
        ut_cl_track_collect(track, mode, &collected);
    release_lock();
    return collected;
}

void ut_cl_collect_now(void)
{
    collect(UT_CL_COLLECT);
}

static bool change_state(unsigned from, enum thread_state to)
{
    return atomic_compare_exchange_strong(&state, &from, to);
}

/* The thread announces that it will block, and then makes one more pass. The program adds a command
 * and then reads the state. Both take the track's lock in between, so one of them sees the other.
 */
static void *run_collector(void *argument)
{
    for (unsigned idle_passes = 0; state != ABSENT;) {
        const bool may_block = idle_passes >= IDLE_PASSES && change_state(POLLING, BLOCKED);
        const struct ut_cl_collected found = collect(UT_CL_COLLECT_AND_WATCH);
        const bool is_idle = !found.finished && !found.unfinished;
        if (may_block && is_idle)
            ut_futex_wait(&state, BLOCKED, UT_FOREVER);
        change_state(BLOCKED, POLLING);
        idle_passes = is_idle && !may_block ? idle_passes + 1 : 0;
        ut_futex_wait(&state, POLLING,
                      INTERVAL_NS + (uint64_t)found.unfinished * PAUSE_FOR_COMMAND_NS);
    }
    return argument;
}

static void start_thread(void)
{
    UT_KEEP_ERRNO;
    take_lock();
    if (change_state(NOT_STARTED, POLLING)) {
        const int error = ut_thread_start(&thread, "utrace-opencl", run_collector, NULL);
        has_thread = !error;
        if (error) {
            state = ABSENT;
            ut_log("cannot start a thread (%s), so OpenCL's events are read on the program's own",
                   strerror(-error));
        }
    }
    release_lock();
}

void ut_cl_collector_notify(void)
{
    const unsigned now = state;
    if (UT_LIKELY(now == POLLING))
        return;
    if (now == NOT_STARTED)
        start_thread();
    else if (change_state(BLOCKED, POLLING))
        ut_futex_wake(&state);
}

void ut_cl_collector_after_wait(void)
{
    if (UT_UNLIKELY(state == ABSENT))
        ut_cl_collect_now();
}

static struct ut_cl_track *find_or_create_track(cl_device_id device)
{
    unsigned device_number = device_count, queue_number = 0;
    struct ut_cl_track **link = &tracks;
    for (; *link; link = &(*link)->next) {
        if ((*link)->device != device)
            continue;
        if (!(*link)->owner && !(*link)->pending.first)
            return *link;
        device_number = (*link)->device_number;
        queue_number++;
    }
    *link = ut_cl_track_create(device, device_number, queue_number);
    device_count += *link && !queue_number;
    return *link;
}

struct ut_cl_track *ut_cl_collector_take_track(const void *owner, cl_device_id device,
                                               bool is_out_of_order)
{
    UT_KEEP_ERRNO;
    take_lock();
    struct ut_cl_track *track = find_or_create_track(device);
    if (track) {
        track->owner = owner;
        track->is_out_of_order = is_out_of_order;
    }
    release_lock();
    return track;
}

void ut_cl_collector_return_track(const void *owner, struct ut_cl_track *track)
{
    ut_cl_collect_now();
    take_lock();
    if (track->owner == owner)
        track->owner = NULL;
    release_lock();
}

cl_int ut_cl_event_references(cl_event event, size_t room, void *value, size_t *size_ret)
{
    ut_cl_collect_now();
    take_lock();
    const cl_int result =
        ut_cl_next.clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, room, value, size_ret);
    const struct ut_cl_track *track = result == CL_SUCCESS && value ? tracks : NULL;
    while (track && !ut_cl_track_holds(track, event))
        track = track->next;
    if (track)
        --*(cl_uint *)value;
    release_lock();
    return result;
}

/* A program may exit with work in flight. The wait is short, because without the layer that work
 * would be cut off. What the program's later exit handlers enqueue is collected in their waits. */
static void collect_at_exit(void)
{
    if (lock_depth)
        return;
    take_lock();
    state = ABSENT;
    const bool must_join = has_thread;
    has_thread = false;
    release_lock();
    ut_futex_wake(&state);
    if (must_join)
        pthread_join(thread, NULL);

    /* Between two commands of a queue, neither may be running for a moment. */
    const uint64_t deadline_ns = ut_boot_ns() + EXIT_WAIT_NS;
    for (unsigned quiet_passes = 0; quiet_passes < IDLE_PASSES && ut_boot_ns() < deadline_ns;) {
        const struct ut_cl_collected found = collect(UT_CL_COLLECT);
        if (!found.unfinished)
            return;
        quiet_passes = found.finished || found.started ? 0 : quiet_passes + 1;
        nanosleep(&(struct timespec){.tv_nsec = EXIT_INTERVAL_NS}, NULL);
    }
    ut_log("the program exits with OpenCL commands that have not finished; they get no range");
    collect(UT_CL_COLLECT_AND_DROP);
}

static void after_fork_in_child(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    state = NOT_STARTED;
    has_thread = false;
    for (struct ut_cl_track *track = tracks; track; track = track->next)
        ut_cl_track_after_fork(track);
}

void ut_cl_collector_init(void)
{
    static struct ut_lifecycle_hooks hooks = {.component = UT_COMPONENT_INTERPOSER,
                                              .after_fork_in_child = after_fork_in_child,
                                              .begin_exit = collect_at_exit};
    ut_lifecycle_register(&hooks);
}
