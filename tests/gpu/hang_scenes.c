/* Work that does not finish, drivers that do not return, and the waits and drops behind them. */
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include <utrace/tracepoint.h>

#include "stage.h"

/* The flush that drops one pass's end and the next one's start has no batch of its own. */
SCENE(dropped_between)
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
SCENE(flushes_behind_a_hang)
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
SCENE(exit_during_a_wait)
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

SCENE(wait_during_a_thread_start)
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
SCENE(hang)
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

/* The callback that the options name blocks until the context has ended. */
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

SCENE(stuck)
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
SCENE(stuck_with_recycled_buffers)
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
