/* Random sequences of every call on a u_trace, against a model that is a plain list of events. */
/* test-sources: tests/gpu/fake_gpu.c */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include <utrace/tracepoint.h>

#include "base/hash.h"
#include "base/macros.h"
#include "fake_gpu.h"

enum {
    STREAMS = 3,
    MAX_EVENTS = 3000,
    MAX_RETIRED = 200000,
    STEPS = 150,
    SEEDS = 60,
};

struct seen {
    uint32_t id, indirect[2];
    uint64_t time;
};

struct modelled {
    struct seen seen; /* its time is 0 where the GPU wrote none */
    bool disabled;
};

struct stream {
    struct fake_stream fake;
    struct modelled events[MAX_EVENTS];
    uint32_t count;
    uint64_t last_written;
    struct u_trace_iterator marks[MAX_EVENTS + 1]; /* taken as the events were appended */
    uint32_t mark_places[MAX_EVENTS + 1], mark_count;
};

static struct fake_gpu gpu;
static struct stream streams[STREAMS];
static struct seen expected[MAX_RETIRED], retired[MAX_RETIRED];
static size_t expected_count, retired_count;
static uint64_t random_state;
static uint32_t next_id;

struct payload {
    uint32_t id, padding_size;
    unsigned char padding[];
};

static void observe(void *pctx, uint64_t time, uint16_t index, const void *fence, const void *data,
                    const void *indirect)
{
    (void)index;
    const struct payload *payload = data;
    REQUIRE(pctx == &gpu && fence && retired_count < MAX_RETIRED);
    for (uint32_t i = 0; i < payload->padding_size; i++)
        REQUIRE(payload->padding[i] == (unsigned char)payload->id);
    struct seen *seen = &retired[retired_count++];
    *seen = (struct seen){.id = payload->id, .time = time};
    if (indirect)
        memcpy(seen->indirect, indirect, sizeof(seen->indirect));
}

#define TRACEPOINT(...)                                                                         \
    {                                                                                           \
        .name = "point", .payload_sz = sizeof(struct payload), .perfetto = observe, __VA_ARGS__ \
    }
static const struct u_tracepoint plain = TRACEPOINT(), sharing = TRACEPOINT(.flags = FAKE_NO_WRITE),
                                 skipped = TRACEPOINT(.flags = FAKE_SKIPPED),
                                 with_indirects = TRACEPOINT(.indirect_sz = 8);

static uint32_t below(uint32_t limit)
{
    return (uint32_t)(ut_hash_number(++random_state) % limit);
}

static void mark(struct stream *stream)
{
    assert_int_equal(u_trace_num_events(&stream->fake.trace), stream->count);
    assert_int_equal(u_trace_has_points(&stream->fake.trace), stream->count != 0);
    if (stream->mark_count && stream->mark_places[stream->mark_count - 1] == stream->count)
        return;
    stream->marks[stream->mark_count] = u_trace_end_iterator(&stream->fake.trace);
    stream->mark_places[stream->mark_count++] = stream->count;
}

static void forget(struct stream *stream)
{
    stream->count = stream->mark_count = 0;
    stream->last_written = 0;
    mark(stream);
}

static void record(struct stream *stream, bool buffers_are_fresh)
{
    static const uint8_t sizes[] = {4, 4};
    const struct u_tracepoint *choices[] = {&plain, &with_indirects, &sharing, &skipped};
    const struct u_tracepoint *tp = choices[below(buffers_are_fresh ? 4 : 3)];
    uint32_t memory[2] = {below(1000), below(1000)}, padding = below(4) ? 0 : below(300);
    struct u_trace_address addresses[] = {{memory, 0}, {memory, 4}};
    struct payload *payload = tp->indirect_sz || padding
                                  ? u_trace_appendv(&stream->fake.trace, &stream->fake, tp, padding,
                                                    tp->indirect_sz ? 2 : 0, addresses, sizes)
                                  : u_trace_append(&stream->fake.trace, &stream->fake, tp);
    assert_non_null(payload);
    *payload = (struct payload){++next_id, padding};
    memset(payload->padding, (unsigned char)next_id, padding);
    fake_run(&stream->fake, FAKE_ALL);

    if (tp != &sharing)
        stream->last_written = tp == &skipped ? 0 : gpu.clock_ns;
    struct modelled *event = &stream->events[stream->count++];
    *event = (struct modelled){.seen = {.id = next_id, .time = stream->last_written}};
    if (tp->indirect_sz)
        memcpy(event->seen.indirect, memory, sizeof(memory));
    mark(stream);
}

struct choice {
    struct u_trace_iterator begin, end;
    uint32_t first, last;
};

static struct choice choose_range(const struct stream *stream)
{
    uint32_t a = below(stream->mark_count), b = below(stream->mark_count);
    uint32_t low = below(4) ? UT_MIN(a, b) : 0, high = UT_MAX(a, b);
    assert_int_equal(u_trace_iterator_equal(stream->marks[low], stream->marks[high]), low == high);
    return (struct choice){stream->marks[low], stream->marks[high], stream->mark_places[low],
                           stream->mark_places[high]};
}

static void clone_range(struct stream *from, struct stream *into)
{
    struct choice range = choose_range(from);
    if (into->count + range.last - range.first > MAX_EVENTS)
        return;
    gpu.copies = 0;
    uint32_t copies = u_trace_clone_append_copy_count(range.begin, range.end);
    u_trace_clone_append(range.begin, range.end, &into->fake.trace, &into->fake, fake_copy);
    assert_int_equal(gpu.copies, copies);
    fake_run(&into->fake, FAKE_ALL);

    for (uint32_t i = range.first; i < range.last; i++)
        into->events[into->count++] = from->events[i];
    /* The model does not tell a cloned slot that holds 0 from none, so nothing shares one. */
    if (into->count < MAX_EVENTS) {
        struct payload *payload = u_trace_append(&into->fake.trace, &into->fake, &plain);
        *payload = (struct payload){++next_id, 0};
        fake_run(&into->fake, FAKE_ALL);
        into->last_written = gpu.clock_ns;
        into->events[into->count++] = (struct modelled){.seen = {next_id, {0}, gpu.clock_ns}};
    }
    mark(into);
}

static void disable(struct stream *stream)
{
    struct choice range = choose_range(stream);
    u_trace_disable_event_range(range.begin, range.end);
    for (uint32_t i = range.first; i < range.last; i++)
        stream->events[i].disabled = true;
}

static void move(struct stream *from, struct stream *to)
{
    if (from == to)
        return;
    u_trace_fini(&to->fake.trace);
    u_trace_move(&to->fake.trace, &from->fake.trace);
    memcpy(to->events, from->events, from->count * sizeof(from->events[0]));
    to->count = from->count;
    to->last_written = from->last_written;
    to->marks[0] = u_trace_begin_iterator(&to->fake.trace);
    to->mark_count = 1;
    mark(to);
    forget(from);
}

static void flush(struct stream *stream)
{
    uint64_t time = 0;
    for (uint32_t i = 0; i < stream->count; i++) {
        if (stream->events[i].disabled)
            continue;
        struct seen seen = stream->events[i].seen;
        time = seen.time = seen.time ? seen.time : time;
        assert_true(expected_count < MAX_RETIRED);
        expected[expected_count++] = seen;
    }
    u_trace_flush(&stream->fake.trace, fake_fence(&gpu, U_TRACE_PROGRESS_DONE),
                  U_TRACE_FRAME_UNKNOWN, true);
    forget(stream);
}

static void take_step(bool buffers_are_fresh)
{
    struct stream *stream = &streams[below(STREAMS)], *other = &streams[below(STREAMS)];
    uint32_t dice = below(20);
    if (dice < 7) {
        for (uint32_t n = below(6) ? below(6) : below(900); n && stream->count < MAX_EVENTS; n--)
            record(stream, buffers_are_fresh);
    } else if (dice < 12) {
        clone_range(stream, other);
    } else if (dice < 14) {
        disable(stream);
    } else if (dice < 15) {
        move(stream, other);
    } else if (dice < 17) {
        flush(stream);
    } else if (dice < 18) {
        u_trace_fini(&stream->fake.trace);
        u_trace_fini(&stream->fake.trace);
        forget(stream);
    } else {
        u_trace_context_process(&gpu.context, below(2));
    }
}

static void play(uint64_t seed)
{
    random_state = seed << 32;
    expected_count = retired_count = 0;
    struct u_trace_context_params params = fake_params(&gpu);
    params.timestamp_size_bytes = seed & 1 ? 16 : 8;
    params.recycle_buffers = seed & 2;
    params.get_progress = seed & 4 ? fake_get_progress : NULL;
    fake_start(&gpu, &params);
    assert_int_equal(u_trace_context_set_outputs(&gpu.context, U_TRACE_TYPE_INDIRECTS, NULL), 0);
    for (size_t i = 0; i < STREAMS; i++) {
        fake_stream_init(&streams[i].fake, &gpu);
        forget(&streams[i]);
    }

    for (int i = 0; i < STEPS; i++)
        take_step(!params.recycle_buffers);
    for (size_t i = 0; i < STREAMS; i++)
        fake_stream_fini(&streams[i].fake);
    fake_stop(&gpu);

    assert_int_equal(retired_count, expected_count);
    for (size_t i = 0; i < expected_count; i++) {
        const struct seen *got = &retired[i], *want = &expected[i];
        if (got->id != want->id || got->time != want->time ||
            memcmp(got->indirect, want->indirect, sizeof(got->indirect)) != 0)
            fail_msg("seed %d: event %zu differs", (int)seed, i);
    }
}

static void random_calls_match_the_model(void **state)
{
    (void)state;
    size_t total = 0;
    u_trace_perfetto_start();
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        play(seed);
        total += expected_count;
    }
    u_trace_perfetto_stop();
    assert_true(total > 50000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_calls_match_the_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
