/* What a driver may rely on, seen from its own callbacks. */
/* test-sources: tests/gpu/fake_gpu.c */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <unistd.h>

#include <utrace/tracepoint.h>

#include "fake_gpu.h"

#define CASE(name) static void name(__attribute__((unused)) void **state)

static struct fake_gpu gpu;
static struct fake_stream stream;
static struct u_trace_context_params params, originals;
static uint64_t times[2000], offsets_read[2000];
static size_t retired, reads;

static void observe(void *pctx, uint64_t time, uint16_t index, const void *fence,
                    const void *payload, const void *indirect)
{
    (void)pctx, (void)index, (void)fence, (void)payload;
    REQUIRE(!indirect || *(const uint64_t *)indirect == 0);
    times[retired++] = time;
}

static const struct u_tracepoint point = {.name = "point", .perfetto = observe};
static const struct u_tracepoint sharing = {
    .name = "sharing", .flags = FAKE_NO_WRITE, .perfetto = observe};

static uint64_t note_read(struct u_trace_context *context, void *buffer, uint64_t offset,
                          uint32_t flags, void *fence)
{
    offsets_read[reads++] = offset;
    return originals.read_ts(context, buffer, offset, flags, fence);
}

static int set_up(__attribute__((unused)) void **state)
{
    params = originals = fake_params(&gpu);
    params.read_ts = note_read;
    retired = reads = 0;
    fake_stream_init(&stream, &gpu);
    u_trace_perfetto_start();
    return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
    fake_stream_fini(&stream);
    fake_stop(&gpu);
    u_trace_perfetto_stop();
    return 0;
}

static void record(size_t count)
{
    while (count--)
        u_trace_append(&stream.trace, &stream, &point);
}

CASE(each_batch_is_read_in_order_from_offset_zero_of_a_fresh_buffer)
{
    fake_start(&gpu, &params);
    for (int batch = 0; batch < 2; batch++) {
        u_trace_append(&stream.trace, &stream, &sharing);
        record(600);
        u_trace_append(&stream.trace, &stream, &sharing);
        fake_submit(&stream, false);
        fake_wait(&gpu);
        assert_int_equal(gpu.buffers, 0);
    }
    assert_int_equal(gpu.buffers_created, 4);
    assert_int_equal(reads, 1200);
    for (size_t i = 0; i < reads; i++)
        assert_int_equal(offsets_read[i], i % 600 % U_TRACE_SLOTS_PER_BUFFER * 8);
    assert_int_equal(times[0], U_TRACE_NO_TIMESTAMP);
    assert_int_equal(times[601], 600 * FAKE_TICK_NS);
}

CASE(buffers_are_recycled_on_request)
{
    params.recycle_buffers = true;
    fake_start(&gpu, &params);
    for (int batch = 0; batch < 50; batch++) {
        record(8);
        fake_submit(&stream, false);
        fake_wait(&gpu);
    }
    assert_int_equal(retired, 400);
    assert_int_equal(gpu.buffers_created, 1);
}

CASE(disabled_events_are_not_read)
{
    fake_start(&gpu, &params);
    record(1);
    struct u_trace_iterator begin = u_trace_end_iterator(&stream.trace);
    record(3);
    u_trace_disable_event_range(begin, u_trace_end_iterator(&stream.trace));
    record(1);
    fake_submit(&stream, false);
    fake_wait(&gpu);
    assert_int_equal(reads, 2);
    assert_int_equal(offsets_read[1], 4 * 8);
}

CASE(flush_data_of_an_empty_batch_outlives_earlier_batches)
{
    fake_start(&gpu, &params);
    struct fake_fence *fence = fake_fence(&gpu, U_TRACE_PROGRESS_PENDING);
    record(2);
    fake_run(&stream, FAKE_ALL);
    u_trace_flush(&stream.trace, fence, 0, false);
    u_trace_flush(&stream.trace, fence, 0, true);
    assert_false(u_trace_context_wait(&gpu.context, 20000000));
    assert_int_equal(gpu.fences, 1);
    fence->progress = U_TRACE_PROGRESS_DONE;
    while (gpu.fences)
        usleep(1000);
    assert_int_equal(retired, 2);
}

CASE(nothing_retires_before_it_is_handed_over_or_the_context_ends)
{
    fake_start(&gpu, &params);
    record(1);
    fake_submit(&stream, false);
    fake_wait(&gpu);
    record(2);
    fake_run(&stream, FAKE_ALL);
    u_trace_flush(&stream.trace, fake_fence(&gpu, U_TRACE_PROGRESS_DONE), 0, true);
    usleep(20000);
    assert_int_equal(gpu.reads, 1);
    u_trace_context_fini(&gpu.context);
    assert_int_equal(retired, 3);
}

CASE(a_failing_create_buffer_drops_the_rest_of_its_batch_only)
{
    fake_start(&gpu, &params);
    gpu.creations_left = 1;
    record(U_TRACE_SLOTS_PER_BUFFER);
    errno = EDOM;
    assert_null(u_trace_append(&stream.trace, &stream, &point));
    gpu.creations_left = -1;
    assert_null(u_trace_append(&stream.trace, &stream, &point));
    assert_int_equal(errno, EDOM);
    fake_submit(&stream, false);
    record(3);
    fake_submit(&stream, false);
    fake_wait(&gpu);
    assert_int_equal(retired, U_TRACE_SLOTS_PER_BUFFER + 3);
}

CASE(a_clone_goes_to_another_context_and_outlives_its_source)
{
    static struct fake_gpu recorder;
    struct u_trace_context_params recording = fake_params(&recorder);
    recording.record_only = true;
    fake_start(&recorder, &recording);
    fake_start(&gpu, &params);
    struct fake_stream source;
    fake_stream_init(&source, &recorder);
    u_trace_append(&source.trace, &source, &point);
    fake_run(&source, FAKE_ALL);

    gpu.creations_left = 0;
    fake_clone(&source, &stream);
    assert_int_equal(recorder.copies, 0);
    fake_submit(&stream, false);
    gpu.creations_left = -1;
    fake_clone(&source, &stream);
    u_trace_append(&stream.trace, &stream, &sharing);
    fake_run(&stream, FAKE_ALL);
    fake_stream_fini(&source);
    fake_stop(&recorder);
    fake_submit(&stream, false);
    fake_wait(&gpu);
    assert_int_equal(retired, 2);
    assert_int_equal(times[0], FAKE_TICK_NS);
    assert_int_equal(times[1], FAKE_TICK_NS);
}

CASE(indirect_data_that_was_not_captured_reads_as_zeros)
{
    static const struct u_tracepoint small = {.name = "s", .indirect_sz = 8, .perfetto = observe};
    static const struct u_tracepoint large = {.name = "l", .indirect_sz = 16, .perfetto = observe};
    uint64_t memory[2] = {1, 1};
    struct u_trace_address address = {memory, 0};
    fake_start(&gpu, &params);
    u_trace_appendv(&stream.trace, &stream, &small, 0, 1, &address, (uint8_t[]){8});
    u_trace_context_set_outputs(&gpu.context, U_TRACE_TYPE_INDIRECTS, NULL);
    u_trace_appendv(&stream.trace, &stream, &large, 0, 1, &address, (uint8_t[]){16});
    fake_submit(&stream, false);
    fake_wait(&gpu);
    assert_int_equal(retired, 2);
    assert_int_equal(gpu.buffers_created, 1);
}

static bool record_with_a_nested_event(struct u_trace *ut, void *cs, void *buffer, uint64_t offset,
                                       uint32_t flags)
{
    bool written = originals.record_ts(ut, cs, buffer, offset, flags);
    if (flags & U_TRACE_END_OF_PIPE)
        record(700);
    return written;
}

CASE(a_callback_may_record_events_of_its_own)
{
    static const struct u_tracepoint outer = {
        .name = "outer", .payload_sz = 8, .flags = U_TRACE_END_OF_PIPE, .perfetto = observe};
    params.record_ts = record_with_a_nested_event;
    fake_start(&gpu, &params);
    *(uint64_t *)u_trace_append(&stream.trace, &stream, &outer) = 1;
    fake_submit(&stream, false);
    fake_wait(&gpu);
    assert_int_equal(retired, 701);
    for (size_t i = 0; i < retired; i++)
        assert_int_equal(times[i], (i + 1) * FAKE_TICK_NS);
}

static void copy_with_nested_events(struct u_trace_context *context, void *cs, void *from,
                                    uint64_t from_offset, void *to, uint64_t to_offset,
                                    uint64_t size)
{
    record(2);
    fake_copy(context, cs, from, from_offset, to, to_offset, size);
}

/* ANV's copy may stall the GPU, which it traces. Here the clone fills two buffers to the end. */
CASE(a_copy_may_record_events_of_its_own)
{
    const size_t cloned = (size_t)2 * U_TRACE_SLOTS_PER_BUFFER;
    fake_start(&gpu, &params);
    struct fake_stream source;
    fake_stream_init(&source, &gpu);
    for (size_t i = 0; i < cloned; i++)
        u_trace_append(&source.trace, &source, &point);
    fake_run(&source, FAKE_ALL);

    u_trace_clone_append(u_trace_begin_iterator(&source.trace), u_trace_end_iterator(&source.trace),
                         &stream.trace, &stream, copy_with_nested_events);
    fake_submit(&stream, false);
    fake_wait(&gpu);
    fake_stream_fini(&source);
    assert_int_equal(retired, cloned + 4);
    for (size_t i = 0; i < retired; i++) {
        assert_int_equal(times[i], (i + 1) * FAKE_TICK_NS);
        assert_int_equal(offsets_read[i], i % U_TRACE_SLOTS_PER_BUFFER * sizeof(uint64_t));
    }
}

CASE(recordings_are_counted_and_without_one_retiring_only_waits)
{
    fake_start(&gpu, &params);
    u_trace_perfetto_start();
    u_trace_perfetto_stop();
    assert_true(u_trace_perfetto_active(&gpu.context) && u_trace_should_process(&gpu.context));
    assert_true(u_trace_is_enabled(U_TRACE_TYPE_PERFETTO));
    assert_false(u_trace_is_enabled(U_TRACE_TYPE_PRINT));
    record(100);
    u_trace_perfetto_stop();
    u_trace_perfetto_stop();
    assert_false(u_trace_enabled(&gpu.context));
    fake_submit(&stream, false);
    fake_wait(&gpu);
    assert_int_equal(retired, 0);
    assert_int_equal(reads, 2);
}

CASE(a_trace_may_be_finished_after_its_context)
{
    fake_start(&gpu, &params);
    record(3);
    u_trace_context_fini(&gpu.context);
    u_trace_context_fini(&gpu.context);
    assert_false(u_trace_enabled(&gpu.context));
    assert_int_equal(gpu.buffers, 1);
}

CASE(a_context_that_failed_to_start_does_nothing)
{
    params.record_ts = NULL;
    assert_int_equal(u_trace_context_init_with(&gpu.context, &params), -EINVAL);
    assert_null(u_trace_append(&stream.trace, &stream, &point));
    u_trace_flush(&stream.trace, NULL, 0, false);
    u_trace_context_process(&gpu.context, true);
    assert_int_equal(u_trace_context_set_outputs(&gpu.context, 0, NULL), -EINVAL);
}

CASE(parameters_from_an_older_header_are_not_read_past_their_end)
{
    params.recycle_buffers = true;
    u_trace_context_init_sized(&gpu.context, &params,
                               offsetof(struct u_trace_context_params, calibrate));
    record(1);
    fake_submit(&stream, false);
    fake_wait(&gpu);
    assert_int_equal(gpu.buffers, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(
            each_batch_is_read_in_order_from_offset_zero_of_a_fresh_buffer, set_up, tear_down),
        cmocka_unit_test_setup_teardown(buffers_are_recycled_on_request, set_up, tear_down),
        cmocka_unit_test_setup_teardown(disabled_events_are_not_read, set_up, tear_down),
        cmocka_unit_test_setup_teardown(flush_data_of_an_empty_batch_outlives_earlier_batches,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            nothing_retires_before_it_is_handed_over_or_the_context_ends, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_failing_create_buffer_drops_the_rest_of_its_batch_only,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_clone_goes_to_another_context_and_outlives_its_source,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(indirect_data_that_was_not_captured_reads_as_zeros, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_callback_may_record_events_of_its_own, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_copy_may_record_events_of_its_own, set_up, tear_down),
        cmocka_unit_test_setup_teardown(recordings_are_counted_and_without_one_retiring_only_waits,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_trace_may_be_finished_after_its_context, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_context_that_failed_to_start_does_nothing, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(parameters_from_an_older_header_are_not_read_past_their_end,
                                        set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
