/* Scopes that do not end in the order in which they began, or not on the same thread. */
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#include <utrace/capture.h>

#include "scenario.h"
#include "timed.h"

#define NOINLINE __attribute__((noinline))

/* longjmp() */

static jmp_buf recovery;

static NOINLINE void parse(void)
{
    U_TRACE_SCOPE("parse");
    {
        U_TRACE_SCOPE("token");
    }
    U_TRACE_SCOPE("line %d", 7);
    longjmp(recovery, 1);
}

static NOINLINE void parse_explicitly(void)
{
    U_TRACE_BEGIN("parse");
    longjmp(recovery, 1);
}

static NOINLINE void attempt(void (*work)(void))
{
    if (!setjmp(recovery))
        work();
}

static NOINLINE void request(void (*work)(void))
{
    U_TRACE_SCOPE("request");
    attempt(work);
}

static void jumps(void)
{
    for (long i = 0; i < number(); i++)
        request(parse);
    {
        U_TRACE_SCOPE("last");
        attempt(parse);
        before_end("last");
    }
    after_end("last");
}

static void result_after_a_jump(void)
{
    U_TRACE_SCOPE("request");
    attempt(parse);
    U_TRACE_SCOPE_RESULT(U_TRACE_BOOL("failed", true));
}

static void jumps_with_no_outer_scope(void)
{
    for (long i = 0; i < number(); i++)
        attempt(parse);
    U_TRACE_SCOPE("last");
}

static void jumps_past_explicit_scopes(void)
{
    for (long i = 0; i < number(); i++) {
        U_TRACE_BEGIN("frame");
        request(parse_explicitly);
        U_TRACE_END();
    }
}

static void explicit_scopes_never_ended(void)
{
    for (long i = 0; i < number(); i++)
        attempt(parse_explicitly);
    U_TRACE_SCOPE("last");
}

/* The test stops the recorder, so that the scope which is skipped is a dropped one. */
static void jumps_while_full(void)
{
    request(parse);
    pause_at("started");
    for (long i = 0; i < number(); i++)
        attempt(parse);
    pause_at("made");
    U_TRACE_SCOPE("last");
}

static void fill_buffer(void)
{
    pause_at("started");
    for (long i = 0; i < number(); i++) {
        U_TRACE_SCOPE("filler");
    }
}

static void skips_a_dropped_end(void)
{
    request(parse);
    fill_buffer();
    U_TRACE_BEGIN("never ended");
    pause_at("made");
    for (int i = 0; i < 2000; i++) {
        U_TRACE_SCOPE("later");
    }
}

static void dropped_explicit_outlasts_block(void)
{
    U_TRACE_BEGIN("outer");
    {
        U_TRACE_SCOPE("block");
        fill_buffer();
        U_TRACE_BEGIN("dropped");
    }
    pause_at("made");
    U_TRACE_END();
    before_end("outer");
    U_TRACE_END();
    after_end("outer");
}

static void dropped_explicit_in_a_fiber(void)
{
    U_TRACE_FIBER_ENTER(&recovery, "fiber");
    U_TRACE_BEGIN("outer");
    fill_buffer();
    U_TRACE_BEGIN("dropped");
    U_TRACE_FIBER_LEAVE();
    pause_at("made");
    U_TRACE_FIBER_ENTER(&recovery, "fiber");
    U_TRACE_END();
    before_end("outer");
    U_TRACE_END();
    after_end("outer");
}

static void explicit_overlaps_block(void)
{
    U_TRACE_BEGIN("outer");
    {
        U_TRACE_SCOPE("block");
        U_TRACE_BEGIN("overlapping");
        before_end("block");
    }
    after_end("block");
    U_TRACE_END();
    before_end("outer");
    U_TRACE_END();
    after_end("outer");
}

static void *end_elsewhere(void *unused)
{
    {
        U_TRACE_SCOPE("bystander");
        U_TRACE_END();
        before_end("bystander");
    }
    after_end("bystander");
    return unused;
}

static void *begin_and_exit(void *unused)
{
    U_TRACE_BEGIN("handed over");
    CHECK(pthread_join(spawn(end_elsewhere), NULL) == 0);
    return unused;
}

static void explicit_end_on_another_thread(void)
{
    CHECK(pthread_join(spawn(begin_and_exit), NULL) == 0);
}

/* Fibers. The argument's letters say how: a for announced, e for explicit scopes, and s for stacks
 * that are cut from the main thread's own. */

enum {
    FIBERS = 6,
    JOBS = 5,
    STACK_SIZE = 64 << 10
};

static struct fiber {
    ucontext_t context, *scheduler;
    char name[16];
    int index;
    bool is_done;
} fibers[FIBERS];

static bool has_letter(char letter)
{
    return strchr(argument, letter);
}

static void yield(struct fiber *fiber)
{
    CHECK(swapcontext(&fiber->context, fiber->scheduler) == 0);
}

static void resume(struct fiber *fiber)
{
    ucontext_t here;
    fiber->scheduler = &here;
    if (has_letter('a'))
        U_TRACE_FIBER_ENTER(fiber, fiber->name);
    CHECK(swapcontext(&here, &fiber->context) == 0);
    if (has_letter('a'))
        U_TRACE_FIBER_LEAVE();
}

static NOINLINE void step(struct fiber *fiber)
{
    U_TRACE_SCOPE("step");
    yield(fiber);
    U_TRACE_SCOPE_RESULT(U_TRACE_INT("fiber", fiber->index));
}

static void run_job(struct fiber *fiber, int job)
{
    char name[32];
    snprintf(name, sizeof(name), "job %d.%d", fiber->index, job);
    if (has_letter('e')) {
        U_TRACE_BEGIN(name);
        step(fiber);
        before_end(name);
        U_TRACE_END();
    } else {
        U_TRACE_SCOPE("job %d.%d", fiber->index, job);
        step(fiber);
        before_end(name);
    }
    after_end(name);
}

static void run_jobs(int index)
{
    for (int job = 0; job < JOBS; job++)
        run_job(&fibers[index], job);
    fibers[index].is_done = true;
    yield(&fibers[index]);
}

static void make_fiber(int index, void (*run)(int), char *stack)
{
    struct fiber *fiber = &fibers[index];
    fiber->index = index;
    snprintf(fiber->name, sizeof(fiber->name), "fiber %d", index);
    CHECK(getcontext(&fiber->context) == 0);
    fiber->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    makecontext(&fiber->context, (void (*)(void))run, 1, index);
}

static void make_fibers(void (*run)(int), char *stacks)
{
    if (!stacks)
        stacks = mmap(NULL, (size_t)FIBERS * STACK_SIZE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < FIBERS; i++)
        make_fiber(i, run, stacks + (size_t)i * STACK_SIZE);
}

static void fibers_on_one_thread(void)
{
    char stacks[FIBERS * STACK_SIZE];
    make_fibers(run_jobs, has_letter('s') ? stacks : NULL);
    {
        U_TRACE_SCOPE("scheduler");
        for (int turn = 0; !fibers[turn % FIBERS].is_done; turn++)
            resume(&fibers[turn % FIBERS]);
        before_end("scheduler");
    }
    after_end("scheduler");
}

/* Four threads take turns, so a fiber is resumed by another thread each time. */
enum {
    WORKERS = 4
};
static pthread_mutex_t turn_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;

static void *take_turns(void *unused)
{
    static int turn, workers;
    pthread_mutex_lock(&turn_lock);
    for (int worker = workers++; !fibers[turn % FIBERS].is_done;) {
        if (turn % WORKERS != worker) {
            pthread_cond_wait(&turn_changed, &turn_lock);
            continue;
        }
        U_TRACE_SCOPE("turn");
        resume(&fibers[turn++ % FIBERS]);
        pthread_cond_broadcast(&turn_changed);
    }
    pthread_mutex_unlock(&turn_lock);
    return unused;
}

static void run_workers(void *(*work)(void *))
{
    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        workers[i] = spawn(work);
    for (int i = 0; i < WORKERS; i++)
        CHECK(pthread_join(workers[i], NULL) == 0);
}

static void fibers_that_move(void)
{
    make_fibers(run_jobs, NULL);
    run_workers(take_turns);
}

/* The scopes are in the function that yields, where a compiler could keep the first thread's
 * address. */
static void yield_in_a_loop(int index)
{
    for (int i = 0; i < 5000; i++) {
        U_TRACE_SCOPE("outer");
        U_TRACE_SCOPE("inner");
        CHECK(swapcontext(&fibers[index].context, fibers[index].scheduler) == 0);
    }
    fibers[index].is_done = true;
    yield(&fibers[index]);
}

static void *take_any_fiber(void *unused)
{
    static atomic_bool is_running[FIBERS];
    static atomic_uint next, done;
    while (done < FIBERS) {
        unsigned index = next++ % FIBERS;
        if (atomic_exchange(&is_running[index], true))
            continue;
        resume(&fibers[index]);
        if (fibers[index].is_done)
            done++;
        else
            is_running[index] = false;
    }
    return unused;
}

static void fibers_in_a_race(void)
{
    make_fibers(yield_in_a_loop, NULL);
    run_workers(take_any_fiber);
}

static void many_short_fibers(void)
{
    static char identities[20000];
    for (size_t i = 0; i < sizeof(identities); i++) {
        U_TRACE_FIBER_ENTER(&identities[i], "task");
        U_TRACE_SCOPE("work");
    }
    U_TRACE_FIBER_LEAVE();
}

static void fiber_left_between_captures(void)
{
    CHECK(u_trace_capture_start("first.pftrace") == 0);
    U_TRACE_FIBER_ENTER(&fibers[0], "fiber");
    CHECK(u_trace_capture_stop() == 0);
    U_TRACE_FIBER_LEAVE();
    CHECK(u_trace_capture_start("second.pftrace") == 0);
    U_TRACE_SCOPE("on the thread");
}

/* Signal handlers */

static volatile long handled;
static sigjmp_buf timeout;

static void trace_in_handler(int signal_number)
{
    U_TRACE_SCOPE("handler %d", signal_number);
    handled++;
}

static void set_timer(void (*handler)(int), long period_us, int flags)
{
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL) ==
          0);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, period_us}, {0, period_us}}, NULL) == 0);
}

static void signal_handlers(void)
{
    static char alternate[1 << 16];
    CHECK(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof(alternate)}, NULL) == 0);
    U_TRACE_INSTANT("start");
    set_timer(trace_in_handler, 50, has_letter('a') ? SA_ONSTACK : 0);
    for (long i = 0; i < 200000; i++) {
        U_TRACE_SCOPE("work");
        U_TRACE_SCOPE("part %ld", i & 1);
    }
    set_timer(SIG_IGN, 0, 0);
    printf("%ld\n", handled);
}

static void jump_from_handler(int signal_number)
{
    siglongjmp(timeout, signal_number);
}

/* The name cannot be read, so the signal comes while the scope's record is being written. */
static void jump_out_of_a_write(void)
{
    const char *unreadable = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, jump_from_handler);
    for (volatile int i = 0; i < 100; i++) {
        if (!sigsetjmp(timeout, 1)) {
            U_TRACE_SCOPE("read %s", i % 2 ? unreadable : "well");
        }
        U_TRACE_SCOPE("recovered");
    }
}

/* Here the handler returns, so its scope is dropped and the interrupted one is whole. */
static char *protected_name;

static void unprotect(int signal_number)
{
    (void)signal_number;
    U_TRACE_SCOPE("handler");
    U_TRACE_COUNTER("in handler", 1);
    mprotect(protected_name, 4096, PROT_READ);
}

static void handler_inside_a_write(void)
{
    protected_name = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(protected_name, "page", 5);
    CHECK(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = unprotect}, NULL) == 0);
    for (int i = 0; i < 100; i++) {
        mprotect(protected_name, 4096, PROT_NONE);
        U_TRACE_SCOPE("read %s", protected_name);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
#define SCENARIO(name) \
    {                  \
#name, name    \
    }
    static const struct scenario scenarios[] = {
        SCENARIO(jumps),
        SCENARIO(result_after_a_jump),
        SCENARIO(jumps_with_no_outer_scope),
        SCENARIO(jumps_past_explicit_scopes),
        SCENARIO(explicit_scopes_never_ended),
        SCENARIO(jumps_while_full),
        SCENARIO(skips_a_dropped_end),
        SCENARIO(dropped_explicit_outlasts_block),
        SCENARIO(dropped_explicit_in_a_fiber),
        SCENARIO(explicit_overlaps_block),
        SCENARIO(explicit_end_on_another_thread),
        SCENARIO(fibers_on_one_thread),
        SCENARIO(fibers_that_move),
        SCENARIO(fibers_in_a_race),
        SCENARIO(many_short_fibers),
        SCENARIO(fiber_left_between_captures),
        SCENARIO(signal_handlers),
        SCENARIO(jump_out_of_a_write),
        SCENARIO(handler_inside_a_write),
        {0},
    };
    return run_scenario(scenarios, argv);
}
