/* Usage: scenes NAME [WORD]. Each scene drives the made-up GPU; the tests read what it leaves. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <utrace/capture.h>
#include <utrace/tracepoint.h>

#include "fake_gpu.h"
#include "gpu_tracepoints.h"

static struct fake_gpu gpu;
static struct fake_stream stream;
static struct u_trace_context_params params;
static const char *word = "";

static bool has(const char *option)
{
    return strstr(word, option) != NULL;
}

static uint64_t now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void (*before_thread_start)(void);

/* Linked with --wrap. */
int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    if (before_thread_start)
        before_thread_start();
    return has("no_threads") ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}

static void start(void)
{
    params.name = "render";
    params.get_progress = has("polled") ? fake_get_progress : NULL;
    gpu.waits_at_each_slot = has("each_slot");
    gpu.hides_progress = has("hidden");
    fake_start(&gpu, &params);
    fake_stream_init(&stream, &gpu);
}

static void stop(void)
{
    fake_stream_fini(&stream);
    fake_stop(&gpu);
}

static void draw(struct fake_stream *s, uint32_t vertices)
{
    trace_start_draw(&s->trace, s, vertices);
    fake_work(s, vertices);
    trace_end_draw(&s->trace, s);
}

static void pass(struct fake_stream *s, uint32_t id, uint32_t draws)
{
    trace_start_pass(&s->trace, s, id);
    for (uint32_t i = 0; i < draws; i++)
        draw(s, 1000 + i);
    trace_end_pass(&s->trace, s, draws);
}

static void nested(void)
{
    start();
    trace_begin_queue_annotation(&stream.trace, &stream, "level");
    trace_start_annotation(&stream.trace, &stream);
    pass(&stream, 7, 2);
    trace_end_annotation(&stream.trace, &stream, "shadows");
    trace_flush_caches(&stream.trace, &stream);
    fake_submit(&stream, false);
    trace_end_queue_annotation(&stream.trace, &stream);
    trace_end_draw(&stream.trace, &stream);
    fake_submit(&stream, false);
    stop();
}

static void flush_frame(uint32_t frame, uint32_t submission)
{
    pass(&stream, submission, 0);
    fake_run(&stream, FAKE_ALL);
    u_trace_flush_with(&stream.trace, &(struct u_trace_flush_params){
                                          .flush_data = fake_fence(&gpu, U_TRACE_PROGRESS_DONE),
                                          .free_data = true,
                                          .has_frame_nr = frame != 0,
                                          .frame_nr = frame,
                                          .submission_id = submission,
                                      });
}

static void frames(void)
{
    start();
    u_trace_context_process(&gpu.context, true);
    flush_frame(0, u_trace_next_submission_id());
    fake_wait(&gpu);
    u_trace_context_process(&gpu.context, true);
    u_trace_context_process(&gpu.context, true);
    flush_frame(0, u_trace_next_submission_id());
    flush_frame(40, u_trace_next_submission_id());
    flush_frame(40, u_trace_next_submission_id());
    flush_frame(41, u_trace_next_submission_id());
    stop();
}

/* The GPU's clock starts near zero, and gains a thousandth. */
static uint64_t gpu_now(void)
{
    static uint64_t zero;
    uint64_t now = now_ns(CLOCK_MONOTONIC_RAW);
    zero = zero ? zero : now;
    return (now - zero) + (now - zero) / 1000 + 1;
}

static bool calibrate(struct u_trace_context *context, struct u_trace_calibration *sample)
{
    (void)context;
    uint64_t before;
    do {
        before = now_ns(CLOCK_BOOTTIME);
        *sample = (struct u_trace_calibration){gpu_now(), before, CLOCK_BOOTTIME};
    } while (now_ns(CLOCK_BOOTTIME) - before > 20000);
    sample->gpu_ns += has("lying") ? 11850000000 : 0;
    return !has("failing");
}

/* Prints the time before each flush, that of its work, and the time after it has retired. */
static void clocks(void)
{
    params.calibrate = has("calibrated") ? calibrate : NULL;
    gpu_now();
    start();
    for (uint32_t i = 0; i < 20; i++) {
        pass(&stream, i, 1);
        struct fake_fence *fence = fake_fence(&gpu, U_TRACE_PROGRESS_PENDING);
        uint64_t flushed = now_ns(CLOCK_BOOTTIME), before, after;
        u_trace_flush(&stream.trace, fence, U_TRACE_FRAME_UNKNOWN, true);
        u_trace_context_process(&gpu.context, false);
        usleep(3000 + i % 3 * 5000);
        before = now_ns(CLOCK_BOOTTIME);
        gpu.clock_ns = gpu_now();
        after = now_ns(CLOCK_BOOTTIME);
        fake_run(&stream, FAKE_ALL);
        usleep(200);
        fence->progress = U_TRACE_PROGRESS_DONE;
        fake_wait(&gpu);
        printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", flushed, before, after,
               now_ns(CLOCK_BOOTTIME));
    }
    stop();
}

static struct fake_fence *submit_pending(struct fake_stream *s)
{
    struct fake_fence *fence = fake_fence(s->trace.utctx->pctx, U_TRACE_PROGRESS_PENDING);
    u_trace_flush(&s->trace, fence, U_TRACE_FRAME_UNKNOWN, true);
    u_trace_context_process(s->trace.utctx, false);
    return fence;
}

/* Pass 0 retires before the recording, 1 is in flight and 2 is only recorded when it starts. */
static void late_recording(void)
{
    start();
    pass(&stream, 0, 1);
    fake_submit(&stream, true);
    fake_wait(&gpu);
    pass(&stream, 1, 1);
    fake_run(&stream, FAKE_ALL);
    struct fake_fence *fence = submit_pending(&stream);
    pass(&stream, 2, 1);
    usleep(10000);
    REQUIRE(u_trace_enabled(&gpu.context) && !u_trace_should_process(&gpu.context));
    REQUIRE(u_trace_capture_start("late.pftrace") == 0);
    REQUIRE(u_trace_perfetto_active(&gpu.context));
    u_trace_context_set_name(&gpu.context, "renamed");
    fence->progress = U_TRACE_PROGRESS_DONE;
    fake_submit(&stream, true);
    fake_wait(&gpu);
    REQUIRE(u_trace_capture_stop() == 0);
    REQUIRE(!u_trace_should_process(&gpu.context));
    stop();
}

static void switching(void)
{
    start();
    pass(&stream, 0, 0);
    REQUIRE(!u_trace_has_points(&stream.trace));
    REQUIRE(u_trace_context_set_outputs(&gpu.context, U_TRACE_TYPE_PRINT_JSON, "a.json") == 0);
    pass(&stream, 1, 0);
    fake_run(&stream, FAKE_ALL);
    struct fake_fence *fence = submit_pending(&stream);
    pass(&stream, 2, 0);
    REQUIRE(u_trace_context_set_outputs(&gpu.context, U_TRACE_TYPE_PRINT, "no/b") == -ENOENT);
    REQUIRE(u_trace_context_set_outputs(&gpu.context, U_TRACE_TYPE_PRINT_CSV, "b.csv") == 0);
    fake_submit(&stream, true);
    REQUIRE(u_trace_context_set_outputs(&gpu.context, 0, NULL) == 0);
    REQUIRE(!u_trace_enabled(&gpu.context));
    fence->progress = U_TRACE_PROGRESS_DONE;
    stop();
}

static void one_pass(void)
{
    if (has("mesa")) {
        fake_start_as_mesa(&gpu);
        fake_stream_init(&stream, &gpu);
    } else {
        start();
    }
    pass(&stream, 1, 0);
    fake_submit(&stream, true);
    stop();
}

/* The context is never finished, and an exit handler that runs after the library's still traces. */
static void trace_in_exit_handler(void)
{
    pass(&stream, 100, 0);
    fake_submit(&stream, false);
}

static void exit_without_fini(void)
{
    atexit(trace_in_exit_handler);
    start();
    for (uint32_t i = 0; i < 100; i++) {
        pass(&stream, i, 0);
        fake_submit(&stream, i % 10 == 9);
    }
}

static void forking(void)
{
    start();
    pass(&stream, 1, 0);
    fake_run(&stream, FAKE_ALL);
    struct fake_fence *fence = submit_pending(&stream);
    pid_t child = fork();
    if (child == 0) {
        pass(&stream, 2, 0);
        fake_submit(&stream, true);
        exit(0);
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    fence->progress = U_TRACE_PROGRESS_DONE;
    stop();
}

static void *record_and_submit(void *unused)
{
    static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
    struct fake_stream own;
    fake_stream_init(&own, &gpu);
    for (uint32_t i = 0; i < 200; i++) {
        pass(&own, i, 3);
        fake_stream_fini(&own);
        pass(&own, i, 3);
        pthread_mutex_lock(&queue_lock);
        fake_run(&own, FAKE_ALL);
        pthread_mutex_unlock(&queue_lock);
        u_trace_flush(&own.trace, fake_fence(&gpu, U_TRACE_PROGRESS_DONE), i, true);
        u_trace_context_process(&gpu.context, i % 8 == 0);
    }
    fake_stream_fini(&own);
    return unused;
}

static void threads(void)
{
    pthread_t others[4];
    params.recycle_buffers = true;
    start();
    for (size_t i = 0; i < 4; i++)
        REQUIRE(pthread_create(&others[i], NULL, record_and_submit, NULL) == 0);
    for (int i = 0; i < 10; i++) {
        u_trace_context_set_name(&gpu.context, "render");
        u_trace_perfetto_start();
        u_trace_capture_flush();
        u_trace_perfetto_stop();
        fake_wait(&gpu);
    }
    for (size_t i = 0; i < 4; i++)
        pthread_join(others[i], NULL);
    stop();
}

static long context_switches_of_others(void)
{
    struct rusage all, own;
    getrusage(RUSAGE_SELF, &all);
    getrusage(RUSAGE_THREAD, &own);
    return all.ru_nvcsw - own.ru_nvcsw;
}

static int thread_count(void)
{
    DIR *tasks = opendir("/proc/self/task");
    int count = -2;
    while (readdir(tasks))
        count++;
    closedir(tasks);
    return count;
}

/* Ends only once the background threads have stopped waking, although frames go on. */
static void idle(void)
{
    start();
    pass(&stream, 1, 1);
    fake_submit(&stream, true);
    long before;
    do {
        before = context_switches_of_others();
        for (int frame = 0; frame < 40; frame++) {
            u_trace_context_process(&gpu.context, true);
            usleep(16000);
        }
    } while (context_switches_of_others() != before);
    REQUIRE(gpu.fences == 0);
    fprintf(stderr, "threads: %d\n", thread_count());
    stop();
}

/* 5,000 passes of 20 draws, while the first batch holds up the queue. */
static void backlog(void)
{
    start();
    pass(&stream, 0, 20);
    fake_run(&stream, FAKE_ALL);
    struct fake_fence *fence = submit_pending(&stream);
    for (uint32_t i = 1; i < 4999; i++) {
        pass(&stream, i, 20);
        if (u_trace_has_points(&stream.trace))
            fake_submit(&stream, false);
        fake_stream_fini(&stream);
    }
    printf("%d\n", gpu.buffers);
    fence->progress = U_TRACE_PROGRESS_DONE;
    fake_wait(&gpu);
    pass(&stream, 4999, 20);
    fake_submit(&stream, false);
    stop();
}

/* The flush that drops one pass's end and the next one's start has no batch of its own. */
static void dropped_between(void)
{
    start();
    trace_start_pass(&stream.trace, &stream, 1);
    fake_submit(&stream, false);
    fake_wait(&gpu);
    gpu.creations_left = 0;
    trace_end_pass(&stream.trace, &stream, 0);
    trace_start_pass(&stream.trace, &stream, 2);
    u_trace_flush(&stream.trace, NULL, U_TRACE_FRAME_UNKNOWN, false);
    gpu.creations_left = -1;
    trace_end_pass(&stream.trace, &stream, 0);
    pass(&stream, 3, 0);
    fake_submit(&stream, false);
    stop();
}

/* Prints how far the heap grows in 100,000 flushes behind a batch that does not finish. */
static void flushes_behind_a_hang(void)
{
    static struct fake_fence finished = {U_TRACE_PROGRESS_DONE};
    start();
    pass(&stream, 0, 0);
    fake_run(&stream, FAKE_ALL);
    struct fake_fence *fence = submit_pending(&stream);
    const size_t before = mallinfo2().uordblks;
    for (uint32_t i = 0; i < 100000; i++) {
        pass(&stream, i, 0);
        fake_run(&stream, FAKE_ALL);
        u_trace_flush(&stream.trace, &finished, U_TRACE_FRAME_UNKNOWN, false);
    }
    printf("%zu\n", mallinfo2().uordblks - before);
    fence->progress = U_TRACE_PROGRESS_DONE;
    stop();
}

static void *wait_for_ever(void *result)
{
    *(bool *)result = u_trace_context_wait(&gpu.context, UINT64_MAX);
    return NULL;
}

/* Another thread's wait is the first call to hand over a batch, and that batch hangs. */
static void exit_during_a_wait(void)
{
    static bool retired;
    start();
    pass(&stream, 1, 0);
    u_trace_flush(&stream.trace, fake_fence(&gpu, U_TRACE_PROGRESS_PENDING), 0, true);
    pthread_t waiter;
    REQUIRE(__real_pthread_create(&waiter, NULL, wait_for_ever, &retired) == 0);
    pthread_detach(waiter);
    while (!gpu.polls)
        usleep(1000);
}

static pthread_t racing_waiter;
static bool racing_wait_ended_well;

static void start_racing_waiter(void)
{
    before_thread_start = NULL;
    REQUIRE(__real_pthread_create(&racing_waiter, NULL, wait_for_ever, &racing_wait_ended_well) ==
            0);
    usleep(100000); /* lets it get into the wait; the scene must end either way */
}

static void wait_during_a_thread_start(void)
{
    start();
    pass(&stream, 1, 0);
    before_thread_start = start_racing_waiter;
    fake_submit(&stream, false);
    pthread_join(racing_waiter, NULL);
    REQUIRE(racing_wait_ended_well);
    stop();
}

static void await_input(void)
{
    while (getchar() != EOF)
        continue;
}

/* One submit has two command buffers, and the GPU stops in the second draw of the second. */
static void hang(void)
{
    params.hang_timeout_ms = has("parameter") ? 50 : 0;
    start();
    trace_begin_queue_annotation(&stream.trace, &stream, "level");
    fake_submit(&stream, false);
    fake_wait(&gpu);

    struct fake_fence *fence = fake_fence(&gpu, U_TRACE_PROGRESS_PENDING);
    struct u_trace_flush_params flush = {
        .flush_data = fence, .submission_id = 42, .command_buffer = "uploads"};
    if (has("two_buffers")) {
        pass(&stream, 8, 0);
        fake_run(&stream, FAKE_ALL);
        u_trace_flush_with(&stream.trace, &flush);
    }
    trace_start_annotation(&stream.trace, &stream);
    pass(&stream, 9, 3);
    trace_end_annotation(&stream.trace, &stream, "shadows");
    trace_begin_queue_annotation(&stream.trace, &stream, "bloom");
    trace_end_queue_annotation(&stream.trace, &stream);
    fake_run(&stream, has("unstarted") ? 0 : 5);
    flush.command_buffer = "scene";
    flush.free_data = true;
    if (has("lost"))
        fence->progress = U_TRACE_PROGRESS_DEVICE_LOST;
    u_trace_flush_with(&stream.trace, &flush);
    u_trace_context_process(&gpu.context, false);

    struct fake_stream behind;
    fake_stream_init(&behind, &gpu);
    pass(&behind, 10, 0);
    fake_run(&behind, FAKE_ALL);
    struct fake_fence *next_fence = submit_pending(&behind);
    next_fence->progress = has("lost") ? U_TRACE_PROGRESS_DEVICE_LOST : U_TRACE_PROGRESS_PENDING;
    fake_stream_fini(&behind);

    await_input();
    if (has("recovers")) {
        fake_run(&stream, FAKE_ALL);
        next_fence->progress = U_TRACE_PROGRESS_DONE;
        fence->progress = U_TRACE_PROGRESS_DONE;
    }
    if (has("exits"))
        return;
    if (has("polled") || has("recovers"))
        stop();
    else
        u_trace_context_fini(&gpu.context);
}

/* The callback that the scene's word names blocks until the context has ended. */
static struct u_trace_context_params healthy;
static atomic_bool context_ended, stuck_call_returned;

static void stick_in(const char *callback)
{
    REQUIRE(!context_ended);
    if (!has(callback))
        return;
    while (!context_ended)
        usleep(1000);
    stuck_call_returned = true;
}

static bool stuck_calibrate(struct u_trace_context *context, struct u_trace_calibration *sample)
{
    (void)context, (void)sample;
    stick_in("calibrate");
    return false;
}

static const void *stuck_get_data(struct u_trace_context *context, void *buffer, uint64_t offset,
                                  uint32_t size)
{
    stick_in("get_data");
    return healthy.get_data(context, buffer, offset, size);
}

/* With "get_progress_of_event" the batch hangs, and the driver sticks when asked how far it got. */
static enum u_trace_progress stuck_get_progress(struct u_trace_context *context, void *buffer,
                                                uint64_t offset, void *fence)
{
    (void)context, (void)offset, (void)fence;
    stick_in(buffer ? "get_progress_of_event" : "get_progress_of_batch");
    return has("get_progress") ? U_TRACE_PROGRESS_PENDING : U_TRACE_PROGRESS_DONE;
}

static void stuck_perfetto(void *pctx, uint64_t ns, uint16_t index, const void *fence,
                           const void *payload, const void *indirect)
{
    (void)pctx, (void)ns, (void)index, (void)fence, (void)payload, (void)indirect;
    stick_in("perfetto");
}

static void stuck_delete_buffer(struct u_trace_context *context, void *buffer)
{
    stick_in("delete_buffer");
    healthy.delete_buffer(context, buffer);
}

static void stuck(void)
{
    static const struct u_tracepoint point = {.name = "point", .perfetto = stuck_perfetto};
    static const uint32_t argument = 7;
    healthy = params;
    params.calibrate = stuck_calibrate;
    params.get_data = stuck_get_data;
    params.get_progress = stuck_get_progress;
    params.delete_buffer = stuck_delete_buffer;
    fake_start(&gpu, &params);
    fake_stream_init(&stream, &gpu);
    u_trace_perfetto_start();
    for (int i = 0; i < 2; i++)
        u_trace_appendv(&stream.trace, &stream, &point, 0, 1,
                        &(struct u_trace_address){(void *)&argument, 0}, (uint8_t[]){4});
    fake_submit(&stream, false);
    if (has("exits"))
        return;
    u_trace_context_fini(&gpu.context);
    context_ended = true;
    while (!stuck_call_returned)
        usleep(1000);
    usleep(50000); /* time for a further callback, which must not come */
}

/* The driver sticks in read_ts, while the pool keeps the buffer of an earlier batch. */
static void stuck_with_recycled_buffers(void)
{
    params.recycle_buffers = true;
    start();
    struct fake_stream hanging;
    fake_stream_init(&hanging, &gpu);
    pass(&hanging, 2, 0);
    pass(&stream, 1, 0);
    fake_submit(&stream, false);
    fake_wait(&gpu);
    submit_pending(&hanging);
    u_trace_context_fini(&gpu.context);
    REQUIRE(gpu.buffers == 2);
}

int main(int argc, char **argv)
{
#define SCENE(name) \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(nested),
                  SCENE(frames),
                  SCENE(clocks),
                  SCENE(late_recording),
                  SCENE(switching),
                  SCENE(one_pass),
                  SCENE(forking),
                  SCENE(exit_without_fini),
                  SCENE(threads),
                  SCENE(idle),
                  SCENE(backlog),
                  SCENE(hang),
                  SCENE(stuck),
                  SCENE(stuck_with_recycled_buffers),
                  SCENE(dropped_between),
                  SCENE(flushes_behind_a_hang),
                  SCENE(exit_during_a_wait),
                  SCENE(wait_during_a_thread_start)};
    word = argc > 2 ? argv[2] : "";
    params = fake_params(&gpu);
    for (size_t i = 0; i < sizeof(scenes) / sizeof(scenes[0]); i++) {
        if (argc > 1 && strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
