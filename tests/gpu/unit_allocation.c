/* Each allocation of the runtime fails in turn. The capture is replaced by two counters. */
/* test-sources: tests/gpu/fake_gpu.c tests/support/failing_allocator.c */
/* test-definitions: tests/gpu/gpu_tracepoints.py */
/* test-flags: -Wl,--wrap=ut_capture_watch_gpu,--wrap=ut_capture_write */
/* test-flags: -Wl,--wrap=ut_capture_count_dropped,--wrap=ut_log */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>

#include "../support/failing_allocator.h"
#include "fake_gpu.h"
#include "gpu_tracepoints.h"
#include "model/event.h"

static atomic_ulong written, dropped;

void __wrap_ut_capture_watch_gpu(void (*changed)(bool),
                                 __attribute__((unused)) void (*settle)(void))
{
    changed(true);
}

void __wrap_ut_capture_write(const struct ut_event *event)
{
    written += event->type == UT_EVENT_RANGE || event->type == UT_EVENT_INSTANT;
    dropped += event->type == UT_EVENT_LOSS ? event->count : 0;
}

void __wrap_ut_capture_count_dropped(uint64_t count)
{
    dropped += count;
}

void __wrap_ut_log(__attribute__((unused)) const char *format, ...)
{
}

/* Returns how many ranges and instants it made. */
static unsigned record(struct fake_stream *stream, unsigned draws)
{
    trace_start_annotation(&stream->trace, stream);
    for (unsigned i = 0; i < draws; i++) {
        trace_start_draw(&stream->trace, stream, i);
        trace_end_draw(&stream->trace, stream);
    }
    trace_flush_caches(&stream->trace, stream);
    trace_end_annotation(&stream->trace, stream, "shadows");
    return draws + 2;
}

static unsigned play(struct fake_gpu *gpu)
{
    struct fake_stream stream, copy;
    fake_stream_init(&stream, gpu);
    fake_stream_init(&copy, gpu);
    u_trace_context_set_outputs(&gpu->context, U_TRACE_TYPE_PRINT_JSON, "allocation.json");

    unsigned made = record(&stream, 300);
    fake_run(&stream, FAKE_ALL);
    fake_clone(&stream, &copy);
    fake_submit(&copy, true);
    fake_wait(gpu);
    fake_stream_fini(&stream);

    made += record(&stream, 2);
    fake_run(&stream, 2);
    u_trace_flush_with(&stream.trace,
                       &(struct u_trace_flush_params){
                           .flush_data = fake_fence(gpu, U_TRACE_PROGRESS_DEVICE_LOST),
                           .free_data = true,
                           .command_buffer = "scene",
                       });
    fake_submit(&copy, true);
    fake_stream_fini(&stream);
    fake_stream_fini(&copy);
    return made;
}

static void fail_in_turn(long how_many)
{
    static struct fake_gpu gpu;
    long first = 0;
    do {
        written = 0;
        dropped = 0;
        first++;
        fail_allocations(first, first + how_many - 1);
        struct u_trace_context_params params = fake_params(&gpu);
        params.get_progress = fake_get_progress;
        errno = EDOM;
        unsigned made = u_trace_context_init_with(&gpu.context, &params) == 0 ? play(&gpu) : 0;
        struct u_trace empty;
        u_trace_init(&empty, &gpu.context);
        u_trace_flush(&empty, fake_fence(&gpu, U_TRACE_PROGRESS_DONE), 0, true);
        fake_stop(&gpu);
        assert_int_equal(errno, EDOM);
        assert_int_equal(written + dropped, made);
    } while (allocation_count() >= first);
    fail_allocations(0, 0);
    assert_true(first > 30);
    assert_int_equal(written, 302);
}

static void one_allocation_fails(__attribute__((unused)) void **state)
{
    fail_in_turn(1);
}

static void memory_runs_out_for_good(__attribute__((unused)) void **state)
{
    fail_in_turn(1000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_allocation_fails),
        cmocka_unit_test(memory_runs_out_for_good),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
