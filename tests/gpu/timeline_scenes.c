/* Work that finishes, for the tests of ranges, frames, clocks and outputs. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include <utrace/capture.h>

#include "stage.h"

SCENE(nested)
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

SCENE(frames)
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

static uint64_t now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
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
SCENE(clocks)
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

/* Beside a program with a steady pace, a clock that stops while the GPU is idle loses the same part
 * of every long interval, here a half. Reading it wakes the GPU, so it loses nothing of a short
 * one. With "slow" it loses half of every interval, as a clock with a wrong period does. */
static bool calibrate_at_half_speed(struct u_trace_context *context,
                                    struct u_trace_calibration *sample)
{
    static uint64_t last_ns, counted_ns;
    (void)context;
    const uint64_t now = now_ns(CLOCK_BOOTTIME), interval = last_ns ? now - last_ns : 0;
    last_ns = now;
    counted_ns += interval > 2000000 || has("slow") ? interval / 2 : interval;
    *sample = (struct u_trace_calibration){gpu.clock_ns + counted_ns, now, CLOCK_BOOTTIME};
    return true;
}

SCENE(half_speed_clock)
{
    params.calibrate = calibrate_at_half_speed;
    start();
    pass(&stream, 1, 1);
    fake_submit(&stream, true);
    stop();
}

/* Pass 0 retires before the recording, 1 is in flight and 2 is only recorded when it starts. */
SCENE(late_recording)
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

SCENE(switching)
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

SCENE(one_pass)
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

SCENE(threads)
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
SCENE(idle)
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
