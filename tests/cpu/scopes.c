/* What programs do to a tracer. */
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <wchar.h>

#include <utrace/capture.h>
#include <utrace/cpu.h>

#include "scenario.h"

static atomic_long started, finished;

static void pair(void)
{
    U_TRACE_SCOPE("outer");
    U_TRACE_SCOPE("inner");
}

static void *nest(void *unused)
{
    for (long i = 0; i < number() / 2; i++)
        pair();
    prctl(PR_SET_NAME, "worker");
    return unused;
}

static void eight_threads(void)
{
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)
        threads[i] = spawn(nest);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
}

static void *brief(void *unused)
{
    U_TRACE_SCOPE("brief");
    return unused;
}

static void short_threads(void)
{
    for (long i = 0; i < number(); i++)
        pthread_join(spawn(brief), NULL);
}

static void *leave_early(void *unused)
{
    U_TRACE_SCOPE("left open");
    U_TRACE_BEGIN("never ended");
    pthread_exit(unused);
}

static void thread_exits_in_scope(void)
{
    pthread_join(spawn(leave_early), NULL);
}

static void *trace_for_ever(void *unused)
{
    for (unsigned i = 0;; i++) {
        pair();
        started += i == 0;
        finished++;
        /* Slowly enough for a drain under ThreadSanitizer. */
        if (i % 16 == 0)
            usleep(2000);
    }
    return unused;
}

static void start_busy_threads(void)
{
    for (int i = 0; i < 3; i++)
        pthread_detach(spawn(trace_for_ever));
    while (started < 3 || finished < 300)
        usleep(1000);
}

static void exit_while_tracing(void)
{
    start_busy_threads();
    printf("%ld\n", (long)finished);
    exit(0);
}

static void fork_while_tracing(void)
{
    /* Starts the drain first. A child's drain takes over the stack of the parent's newest thread,
     * and ThreadSanitizer dies of that unless the thread was detached. */
    brief(NULL);
    start_busy_threads();
    for (int i = 0; i < 10; i++) {
#ifdef __SANITIZE_THREAD__
        /* Its allocator, unlike the C library's, stays locked in a child if the drain was in it. */
        CHECK(u_trace_capture_flush() == 0);
#endif
        pid_t child;
        {
            U_TRACE_SCOPE("around fork");
            child = fork();
        }
        if (child == 0) {
            pair();
            brief(NULL);
            exit(0);
        }
        printf("%d\n", (int)child);
        fflush(stdout);
        reap(child);
    }
}

static void run_child(void)
{
    pair();
    pid_t child = fork();
    if (child == 0)
        _exit(execl("/proc/self/exe", "child", "short_threads", "1", NULL));
    reap(child);
    printf("%d\n", (int)child);
}

/* The child has come and gone before the parent's first event. */
static void child_first(void)
{
    pid_t child = fork();
    if (child == 0) {
        brief(NULL);
        exit(0);
    }
    reap(child);
    pair();
    printf("%d\n", (int)getpid());
}

static void *outlive_main(void *main_thread)
{
    CHECK(pthread_join(*(pthread_t *)main_thread, NULL) == 0);
    pair();
    usleep(300000);
    pair();
    printf("finished\n");
    return NULL;
}

static void main_leaves(void)
{
    static pthread_t main_thread, other;
    main_thread = pthread_self();
    if (number())
        brief(NULL);
    CHECK(pthread_create(&other, NULL, outlive_main, &main_thread) == 0);
    pthread_exit(NULL);
}

static void gpuvis_alone(void)
{
    u_trace_gpuvis_begin("alone");
    pair();
    u_trace_gpuvis_end();
}

static void capture_inside_scopes(void)
{
    U_TRACE_SCOPE("before any capture");
    U_TRACE_BEGIN("explicit, before any capture");
    CHECK(u_trace_capture_stop() == 0);
    CHECK(u_trace_capture_start("no/such/folder") == -ENOENT);
    CHECK(u_trace_capture_start("first.pftrace") == 0);
    CHECK(u_trace_capture_start("other.pftrace") == -EBUSY);
    U_TRACE_END();
    {
        U_TRACE_SCOPE("cut by stop");
        U_TRACE_BEGIN("explicit, cut by stop");
        pair();
        CHECK(u_trace_capture_stop() == 0 && !u_trace_cpu_enabled());
        brief(NULL);
        CHECK(u_trace_capture_start("second.pftrace") == 0);
        U_TRACE_END();
    }
    pair();
    CHECK(u_trace_capture_flush() == 0);
    _exit(0);
}

static void restart_while_tracing(void)
{
    start_busy_threads();
    for (int i = 0; i < 20; i++) {
        CHECK(u_trace_capture_start("restarted.pftrace") == 0);
        for (long until = finished + 100; finished < until;)
            usleep(100);
        CHECK(u_trace_capture_stop() == 0);
    }
}

/* The test holds the reader back until "made" has been said. */
static void overflow(void)
{
    U_TRACE_SCOPE("all");
    pause_at("started");
    for (long i = 0; i < number(); i++) {
        U_TRACE_SCOPE("round %ld", i % 2);
        U_TRACE_BEGIN("explicit");
        pair();
        U_TRACE_END();
    }
    pause_at("made");
    usleep(300000);
    brief(NULL);
}

static void recurse(long depth)
{
    U_TRACE_FUNC();
    if (depth > 1)
        recurse(depth - 1);
}

static void deep(void)
{
    recurse(number());
    brief(NULL);
}

static void formats(void)
{
    char changing[] = "before", long_name[6000] = {0};
    const char unterminated[3] = {'a', 'b', 'c'}, *volatile none = NULL;
    const char *volatile variable = "variable %d";
    memset(long_name, 'x', sizeof(long_name) - 1);
    errno = EDOM;
    U_TRACE_SCOPE("%s|%5.2f|%#lx|%zu|%c|%lld", changing, 1.5, 255ul, sizeof(int), 'z', -5LL);
    changing[0] = '?';
    U_TRACE_SCOPE("%.*s|%.2s|%*d|%s", 3, unterminated, unterminated, -4, 7, none);
    U_TRACE_SCOPE("%2$s %1$s %3$.1Lf %4$ls", "format", "unusual", 2.0L, L"wide");
    U_TRACE_SCOPE(variable, 9);
    U_TRACE_SCOPE("%s%s", long_name, long_name);
    U_TRACE_SCOPE(long_name);
    U_TRACE_SCOPE("\"quoted\" \xff\n");
    CHECK(errno == EDOM);
}

static void all_different(void)
{
    for (long i = 0; i < number(); i++) {
        char name[64];
        snprintf(name, sizeof(name), "a name that is made at run time, %ld", i);
        U_TRACE_SCOPE("item %ld", i);
        U_TRACE_SCOPE(name);
        U_TRACE_COUNTER(name, 1);
        if (i % 2000 == 0)
            u_trace_capture_flush();
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}

static int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    CHECK(folder);
    int count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void footprint(void)
{
    int threads = count_entries("/proc/self/task"), descriptors = count_entries("/proc/self/fd");
    pair();
    u_trace_new_track("track");
    CHECK(u_trace_capture_flush() == 0);
    for (int i = 1; i < SIGRTMIN - 2; i++) {
        struct sigaction action;
        CHECK(sigaction(i, NULL, &action) == 0 &&
              (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN));
    }
    printf("%d threads, %d descriptors\n", count_entries("/proc/self/task") - threads,
           count_entries("/proc/self/fd") - descriptors);
    fflush(stdout);
    execlp("ls", "ls", "/proc/self/fd", NULL);
}

static void idle(void)
{
    pair();
    pause_at("idle");
    brief(NULL);
    pause_at("woken");
    _exit(0);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"eight_threads", eight_threads},
        {"short_threads", short_threads},
        {"thread_exits_in_scope", thread_exits_in_scope},
        {"exit_while_tracing", exit_while_tracing},
        {"fork_while_tracing", fork_while_tracing},
        {"run_child", run_child},
        {"child_first", child_first},
        {"main_leaves", main_leaves},
        {"gpuvis_alone", gpuvis_alone},
        {"capture_inside_scopes", capture_inside_scopes},
        {"restart_while_tracing", restart_while_tracing},
        {"overflow", overflow},
        {"deep", deep},
        {"formats", formats},
        {"all_different", all_different},
        {"footprint", footprint},
        {"idle", idle},
        {0},
    };
    (void)argc;
    return run_scenario(scenarios, argv);
}
