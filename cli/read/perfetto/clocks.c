#include "read/perfetto/clocks.h"

/* GPU work is written some time after it ran, when newer snapshots have been taken. */
#define KEPT_SNAPSHOTS 8
#define MAX_HOPS_TO_BOOT_TIME 4

/* A snapshot's clocks are read one after another, so its offsets vary by up to this much. */
#define MAX_JITTER_NS 1000000

struct snapshot {
    uint64_t own_ns, base_ns;
    uint32_t base_id;
};

struct ut_read_clock {
    uint32_t id;
    bool is_incremental;
    uint64_t unit_ns, now;
    size_t snapshot_count;
    struct snapshot snapshots[KEPT_SNAPSHOTS]; /* the newest first */
};

struct reading {
    uint32_t id;
    bool is_incremental;
    uint64_t value, unit_ns;
};

static bool belongs_to_sequence(uint32_t id)
{
    return id >= UT_CLOCK_ID_FIRST_OF_SEQUENCE && id <= UT_CLOCK_ID_LAST_OF_SEQUENCE;
}

static struct ut_read_clocks *home_of(struct ut_trace_reader *reader,
                                      struct ut_read_sequence *sequence, uint32_t id)
{
    return belongs_to_sequence(id) ? &sequence->clocks : &reader->global_clocks;
}

static struct ut_read_clock *find_clock(struct ut_read_clocks *clocks, uint32_t id)
{
    if (!clocks->last_used || clocks->last_used->id != id)
        clocks->last_used = ut_map_get(&clocks->by_id, id);
    return clocks->last_used;
}

static struct reading decode_reading(struct ut_text message)
{
    uint64_t unit_ns = ut_pb_find(message, UT_CLOCK_UNIT_NS).value;
    return (struct reading){
        .id = (uint32_t)ut_pb_find(message, UT_CLOCK_ID).value,
        .is_incremental = ut_pb_find(message, UT_CLOCK_IS_INCREMENTAL).value != 0,
        .value = ut_pb_find(message, UT_CLOCK_TIMESTAMP).value,
        .unit_ns = unit_ns ? unit_ns : 1,
    };
}

/* Boot time, else the lowest id: the system's clocks come before those that a writer made up. */
static struct reading choose_base(struct ut_text snapshot)
{
    struct reading base = {0};
    struct ut_pb_reader pb = ut_pb_reader_of(snapshot);
    for (struct ut_pb_field field; ut_pb_next(&pb, &field);) {
        if (field.number != UT_SNAPSHOT_CLOCK)
            continue;
        struct reading reading = decode_reading(field.bytes);
        if (reading.id == UT_CLOCK_ID_BOOT)
            return reading;
        if (!base.id || reading.id < base.id)
            base = reading;
    }
    return base;
}

/* Perfetto shows times on the trace's primary clock. Durations stay the same as there only if that
 * clock keeps one offset. */
static bool only_jitters(const struct ut_read_clock *clock, struct snapshot next)
{
    const struct snapshot *last = &clock->snapshots[0];
    const uint64_t change_ns = (next.base_ns - next.own_ns) - (last->base_ns - last->own_ns);
    return clock->snapshot_count && last->base_id == next.base_id &&
           UT_MIN(change_ns, -change_ns) < MAX_JITTER_NS;
}

static void update_clock(struct ut_read_clock *clock, struct reading own, struct reading base,
                         bool is_primary)
{
    clock->id = own.id;
    clock->is_incremental = own.is_incremental;
    clock->unit_ns = own.unit_ns;
    clock->now = own.value;
    const struct snapshot next = {own.value * own.unit_ns, base.value * base.unit_ns, base.id};
    if (own.id == base.id || (is_primary && only_jitters(clock, next)))
        return;

    size_t kept = own.is_incremental ? 0 : UT_MIN(clock->snapshot_count, KEPT_SNAPSHOTS - 1);
    memmove(clock->snapshots + 1, clock->snapshots, kept * sizeof(struct snapshot));
    clock->snapshot_count = kept + 1;
    clock->snapshots[0] = next;
}

void ut_read_clock_snapshot(struct ut_trace_reader *reader, struct ut_read_sequence *sequence,
                            struct ut_text snapshot)
{
    struct reading base = choose_base(snapshot);
    const uint64_t primary_id = ut_pb_find(snapshot, UT_SNAPSHOT_PRIMARY_CLOCK).value;
    struct ut_pb_reader pb = ut_pb_reader_of(snapshot);
    for (struct ut_pb_field field; ut_pb_next(&pb, &field);) {
        if (field.number != UT_SNAPSHOT_CLOCK)
            continue;
        struct reading own = decode_reading(field.bytes);
        struct ut_read_clocks *home = home_of(reader, sequence, own.id);
        struct ut_read_clock *clock = find_clock(home, own.id);
        if (!clock)
            clock = ut_reader_alloc_in(reader, &home->by_id, own.id, sizeof(*clock));
        if (clock)
            update_clock(clock, own, base, own.id == primary_id);
    }
    ut_reader_check(reader, &pb);
}

/* The last one that was taken before `time_ns`, else the oldest. */
static const struct snapshot *snapshot_for(const struct ut_read_clock *clock, uint64_t time_ns)
{
    size_t i = 0;
    while (i + 1 < clock->snapshot_count && clock->snapshots[i].own_ns > time_ns)
        i++;
    return &clock->snapshots[i];
}

uint64_t ut_read_boot_time(struct ut_trace_reader *reader, struct ut_read_sequence *sequence,
                           uint32_t clock_id, uint64_t timestamp)
{
    struct ut_read_clock *clock = find_clock(home_of(reader, sequence, clock_id), clock_id);
    if (!clock)
        return timestamp;
    if (clock->is_incremental)
        timestamp = clock->now += timestamp;

    uint64_t time_ns = timestamp * clock->unit_ns;
    for (int hop = 0; hop < MAX_HOPS_TO_BOOT_TIME && clock && clock->snapshot_count; hop++) {
        const struct snapshot *snapshot = snapshot_for(clock, time_ns);
        time_ns += snapshot->base_ns - snapshot->own_ns;
        if (snapshot->base_id == UT_CLOCK_ID_BOOT)
            break;
        clock = find_clock(home_of(reader, sequence, snapshot->base_id), snapshot->base_id);
    }
    return time_ns;
}

uint64_t *ut_read_plain_clock(struct ut_read_sequence *sequence)
{
    struct ut_read_clock *clock = find_clock(&sequence->clocks, sequence->default_clock);
    if (!clock || !clock->is_incremental || clock->unit_ns != 1 || clock->snapshot_count != 1)
        return NULL;
    const struct snapshot *tie = &clock->snapshots[0];
    return tie->base_id == UT_CLOCK_ID_BOOT && tie->base_ns == tie->own_ns ? &clock->now : NULL;
}

void ut_read_clocks_fini(struct ut_trace_reader *reader, struct ut_read_clocks *clocks)
{
    ut_reader_free_map(reader, &clocks->by_id);
    clocks->last_used = NULL;
}
