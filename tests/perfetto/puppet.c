/* A traced program that does what standard input says, and answers each line with a number. A line
 * is a command, a count and a name. */
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <utrace/capture.h>
#include <utrace/cpu.h>

#include "base/clock.h"
#include "base/macros.h"
#include "capture/gpu_events.h"

enum {
    PATIENCE_MS = 30000,
    LAST_REUSED_FD = 260,
};

static char name[1024];
static atomic_bool is_gpu_wanted;
static pthread_barrier_t all_alive;
static int stranger[2];

static long wait_cpu(long wanted)
{
    for (int i = 0; i < PATIENCE_MS && u_trace_cpu_enabled() != wanted; i++)
        usleep(1000);
    return u_trace_cpu_enabled();
}

static long wait_gpu(long wanted)
{
    for (int i = 0; i < PATIENCE_MS && is_gpu_wanted != wanted; i++)
        usleep(1000);
    return is_gpu_wanted;
}

static long is_on(long unused)
{
    (void)unused;
    return u_trace_cpu_enabled();
}

static long scopes(long count)
{
    for (long i = 0; i < count; i++) {
        U_TRACE_BEGIN(name);
        U_TRACE_END();
    }
    return 0;
}

/* Each has a formatted name, which is written out in full. */
static long formatted(long count)
{
    for (long i = 0; i < count; i++) {
        U_TRACE_SCOPE("%s", name);
    }
    return 0;
}

/* Each pair is an "outer" around an "inner". */
static long pairs(long count)
{
    for (long i = 0; i < count; i++) {
        U_TRACE_SCOPE("outer");
        U_TRACE_SCOPE("inner");
    }
    return 0;
}

/* A million scopes a second. After a delay it catches up, but by a tenth of a second at most. */
static long steady(long milliseconds)
{
    uint64_t due_ns = ut_boot_ns();
    for (long i = 0; i < milliseconds; i++) {
        pairs(500);
        uint64_t now_ns = ut_boot_ns();
        due_ns = UT_MAX(due_ns + UT_NS_PER_MS, now_ns - 100 * UT_NS_PER_MS);
        if (due_ns > now_ns)
            usleep((useconds_t)((due_ns - now_ns) / 1000));
    }
    return 0;
}

static long begin(long unused)
{
    U_TRACE_BEGIN(name);
    return unused;
}

static long end(long unused)
{
    U_TRACE_END();
    return unused;
}

static void *work_beside_the_others(void *unused)
{
    pairs(1);
    pthread_barrier_wait(&all_alive);
    pairs(1);
    return unused;
}

static long threads(long count)
{
    static pthread_t all[256];
    pthread_barrier_init(&all_alive, NULL, (unsigned)count + 1);
    for (long i = 0; i < count; i++)
        pthread_create(&all[i], NULL, work_beside_the_others, NULL);
    pthread_barrier_wait(&all_alive);
    for (long i = 0; i < count; i++)
        pthread_join(all[i], NULL);
    return pthread_barrier_destroy(&all_alive);
}

/* One GPU range, whose argument has `size` bytes. */
static long range(long size)
{
    static char value[60000];
    memset(value, 'v', sizeof(value));
    struct ut_track queue = {.kind = UT_TRACK_QUEUE, .uuid = 1, .name = UT_TEXT("gfx")};
    struct ut_arg arg = {.name = UT_TEXT("text"), .value = {value, (size_t)size}};
    ut_capture_write(&(struct ut_event){.type = UT_EVENT_RANGE,
                                        .track = &queue,
                                        .time_ns = ut_boot_ns(),
                                        .duration_ns = 10,
                                        .name.text = ut_text_of(name),
                                        .args = &arg,
                                        .arg_count = 1});
    return 0;
}

static long lose(long count)
{
    ut_capture_count_dropped((uint64_t)count);
    return 0;
}

static long counter(long value)
{
    U_TRACE_COUNTER(name, (double)value);
    return 0;
}

static long flush(long unused)
{
    u_trace_capture_flush();
    return unused;
}

static long start_file(long unused)
{
    return u_trace_capture_start(name) + unused;
}

static long connect_now(long unused)
{
    u_trace_capture_connect();
    return unused;
}

static long child(long count)
{
    pid_t pid = fork();
    if (pid == 0)
        exit(!wait_cpu(true) || scopes(count));
    int status;
    return waitpid(pid, &status, 0) == pid && status == 0 ? pid : -1;
}

/* Puts a socket of our own on every number that the library may be using. */
static long reuse_descriptors(long unused)
{
    socketpair(AF_UNIX, SOCK_STREAM, 0, stranger);
    for (int fd = STDERR_FILENO + 1; fd <= LAST_REUSED_FD; fd++) {
        if (fd != stranger[0] && fd != stranger[1])
            dup2(stranger[0], fd);
    }
    return unused;
}

/* How many of those descriptors were written to, shut down or closed. */
static long disturbed(long unused)
{
    long count = unused;
    for (int fd = STDERR_FILENO + 1; fd <= LAST_REUSED_FD; fd++)
        count += poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0);
    return count;
}

static void note_gpu(bool wanted)
{
    is_gpu_wanted = wanted;
}

int main(void)
{
    static const struct {
        const char *word;
        long (*run)(long count);
    } commands[] = {
        {"wait_cpu", wait_cpu},
        {"wait_gpu", wait_gpu},
        {"is_on", is_on},
        {"scopes", scopes},
        {"formatted", formatted},
        {"pairs", pairs},
        {"steady", steady},
        {"begin", begin},
        {"end", end},
        {"threads", threads},
        {"range", range},
        {"counter", counter},
        {"lose", lose},
        {"flush", flush},
        {"start_file", start_file},
        {"connect", connect_now},
        {"child", child},
        {"reuse_descriptors", reuse_descriptors},
        {"disturbed", disturbed},
    };
    ut_capture_watch_gpu(note_gpu, NULL);
    for (char word[32], count[32]; scanf("%31s %31s %1023s", word, count, name) == 3;) {
        for (size_t i = 0; i < UT_COUNT(commands); i++) {
            if (strcmp(word, commands[i].word) == 0)
                printf("%ld\n", commands[i].run(strtol(count, NULL, 10)));
        }
        (void)fflush(stdout);
    }
    return 0;
}
