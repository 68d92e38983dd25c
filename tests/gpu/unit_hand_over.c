/* Batches retire in the order of their flushes, and only once they were handed over. */
/* test-sources: tests/gpu/fake_gpu.c */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <pthread.h>
#include <unistd.h>

#include <utrace/tracepoint.h>

#include "fake_gpu.h"

enum {
    BATCHES = 100000,
    BATCHES_IN_A_ROUND = 2000
};

static const struct u_tracepoint point = {.name = "point"};
static struct fake_gpu gpu;
static struct fake_stream stream;
static struct u_trace_context_params params;
static char tickets[BATCHES]; /* their addresses are the flush data */
static atomic_size_t retired, out_of_order, reads;
static atomic_bool may_read, presenting;

static void take_ticket(__attribute__((unused)) struct u_trace_context *context, void *ticket)
{
    out_of_order += ticket != &tickets[retired++];
}

static uint64_t read_when_allowed(struct u_trace_context *context, void *buffer, uint64_t offset,
                                  uint32_t flags, void *ticket)
{
    (void)context, (void)buffer, (void)offset, (void)flags, (void)ticket;
    reads++;
    while (!may_read)
        usleep(1000);
    return 1;
}

static uint64_t read_slowly(struct u_trace_context *context, void *buffer, uint64_t offset,
                            uint32_t flags, void *ticket)
{
    usleep(10000);
    return read_when_allowed(context, buffer, offset, flags, ticket);
}

static int set_up(__attribute__((unused)) void **state)
{
    params = fake_params(&gpu);
    params.read_ts = read_when_allowed;
    params.delete_flush_data = take_ticket;
    retired = out_of_order = reads = 0;
    may_read = true;
    fake_stream_init(&stream, &gpu);
    return 0;
}

static void flush(size_t ticket, size_t events)
{
    while (events--)
        u_trace_append(&stream.trace, &stream, &point);
    fake_run(&stream, FAKE_ALL);
    u_trace_flush(&stream.trace, &tickets[ticket], U_TRACE_FRAME_UNKNOWN, true);
}

static void finish(size_t batches)
{
    fake_stream_fini(&stream);
    fake_stop(&gpu);
    assert_int_equal(retired, batches);
    assert_int_equal(out_of_order, 0);
}

static void *present(void *argument)
{
    presenting = true;
    u_trace_context_process(&gpu.context, false);
    return argument;
}

/* One thread hands a long list over, just as another does so with a batch that follows it. */
static void threads_that_hand_over_together_keep_the_order(__attribute__((unused)) void **state)
{
    fake_start(&gpu, &params);
    for (size_t ticket = 0; ticket < BATCHES;) {
        for (size_t i = 0; i < BATCHES_IN_A_ROUND - 1; i++)
            flush(ticket++, i == 0);
        pthread_t presenter;
        presenting = false;
        assert_int_equal(pthread_create(&presenter, NULL, present, NULL), 0);
        while (!presenting)
            continue;
        flush(ticket++, 1);
        u_trace_context_process(&gpu.context, false);
        pthread_join(presenter, NULL);
        fake_wait(&gpu);
    }
    finish(BATCHES);
}

static void batches_flushed_after_a_hand_over_stay_behind(__attribute__((unused)) void **state)
{
    may_read = false;
    fake_start(&gpu, &params);
    flush(0, 1);
    u_trace_context_process(&gpu.context, false);
    while (!reads)
        usleep(1000);
    for (size_t i = 1; i < 5; i++) {
        flush(i, 1);
        if (i < 3)
            u_trace_context_process(&gpu.context, false);
    }
    may_read = true;
    while (retired < 3)
        usleep(1000);
    usleep(20000);
    assert_int_equal(reads, 3);
    finish(5);
}

static void fini_waits_for_a_slow_batch_that_makes_progress(__attribute__((unused)) void **state)
{
    params.read_ts = read_slowly;
    params.hang_timeout_ms = 1000;
    fake_start(&gpu, &params);
    u_trace_perfetto_start();
    flush(0, 130);
    finish(1);
    u_trace_perfetto_stop();
    assert_int_equal(reads, 130);
}

/* Whether these batches come fast enough to defer any deletion depends on the machine. Either way
 * each gets a fresh buffer, and none outlives the wait. */
static void a_flood_of_batches_leaves_no_buffer_behind(__attribute__((unused)) void **state)
{
    fake_start_as_mesa(&gpu);
    for (size_t i = 0; i < BATCHES; i++) {
        u_trace_append(&stream.trace, &stream, &point);
        fake_submit(&stream, false);
        while (gpu.fences > 64)
            usleep(20);
    }
    fake_wait(&gpu);
    assert_int_equal(gpu.buffers_created, BATCHES);
    assert_int_equal(gpu.buffers, 0);
    finish(0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(threads_that_hand_over_together_keep_the_order, set_up),
        cmocka_unit_test_setup(batches_flushed_after_a_hand_over_stay_behind, set_up),
        cmocka_unit_test_setup(fini_waits_for_a_slow_batch_that_makes_progress, set_up),
        cmocka_unit_test_setup(a_flood_of_batches_leaves_no_buffer_behind, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
