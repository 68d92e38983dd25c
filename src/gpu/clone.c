/* Ranges of recorded events: iterators, clones and disabling.
 *
 * A run is a stretch of consecutive slots in one of the source's buffers. Each run is copied by one
 * call of the driver's, and never split between two buffers of the destination. So the number of
 * calls depends on the source alone, as u_trace_clone_append_copy_count() promises. */
#include "base/log.h"
#include "gpu/record.h"

enum slot_kind {
    TIMESTAMPS,
    INDIRECTS
};

/* The events [begin, end) of a batch. */
struct span {
    struct ut_batch *batch;
    size_t begin, end;
};

struct run {
    size_t begin, end; /* the events that use these slots */
    uint32_t first_slot, slot_count;
};

struct u_trace_iterator u_trace_begin_iterator(struct u_trace *ut)
{
    return (struct u_trace_iterator){.ut = ut};
}

struct u_trace_iterator u_trace_end_iterator(struct u_trace *ut)
{
    return (struct u_trace_iterator){.ut = ut, .event_idx = u_trace_num_events(ut)};
}

bool u_trace_iterator_equal(struct u_trace_iterator a, struct u_trace_iterator b)
{
    return a.ut == b.ut && a.event_idx == b.event_idx;
}

static struct span span_between(struct u_trace_iterator begin, struct u_trace_iterator end)
{
    if (!begin.ut)
        return (struct span){0};
    uint32_t last = UT_MIN(end.event_idx, u_trace_num_events(begin.ut));
    return (struct span){begin.ut->ut_batch, UT_MIN(begin.event_idx, last), last};
}

void u_trace_disable_event_range(struct u_trace_iterator begin, struct u_trace_iterator end)
{
    struct span span = span_between(begin, end);
    for (size_t i = span.begin; i < span.end; i++)
        span.batch->events[i].tp = NULL;
}

static struct ut_slots *slots_of(struct ut_batch *batch, enum slot_kind kind)
{
    return kind == TIMESTAMPS ? &batch->timestamps : &batch->indirects;
}

static uint32_t slot_of(const struct ut_batch *batch, size_t index, enum slot_kind kind)
{
    const struct ut_gpu_event *event = &batch->events[index];
    return kind == TIMESTAMPS ? event->timestamp : ut_event_indirect(batch, event);
}

/* Finds the run after `run`, which starts out as {.end = span.begin}. */
static bool next_run(struct span span, enum slot_kind kind, struct run *run)
{
    *run = (struct run){.begin = run->end, .end = run->end};
    if (run->end == span.end || !slots_of(span.batch, kind)->end)
        return false;
    for (; run->end < span.end; run->end++) {
        uint32_t slot = slot_of(span.batch, run->end, kind);
        if (slot == UT_NO_SLOT)
            continue;
        if (!run->slot_count)
            run->first_slot = slot;
        if (slot < run->first_slot ||
            slot / U_TRACE_SLOTS_PER_BUFFER != run->first_slot / U_TRACE_SLOTS_PER_BUFFER)
            break;
        run->slot_count = UT_MAX(run->slot_count, slot - run->first_slot + 1);
    }
    return run->slot_count != 0;
}

uint32_t u_trace_clone_append_copy_count(struct u_trace_iterator begin, struct u_trace_iterator end)
{
    struct span span = span_between(begin, end);
    uint32_t count = 0;
    for (enum slot_kind kind = TIMESTAMPS; kind <= INDIRECTS; kind++) {
        for (struct run run = {.end = span.begin}; next_run(span, kind, &run);)
            count++;
    }
    return count;
}

/* Claims room for the run in one buffer, and returns its first slot there. */
static uint32_t place_run(struct ut_slots *slots, const struct run *run)
{
    if (slots->end - slots->next < run->slot_count)
        ut_slots_next_buffer(slots);
    slots->next += run->slot_count;
    return slots->next - run->slot_count;
}

static bool reserve_slots(struct ut_queue *queue, struct ut_batch *into, struct span span,
                          enum slot_kind kind)
{
    struct ut_slots trial = *slots_of(into, kind);
    for (struct run run = {.end = span.begin}; next_run(span, kind, &run);) {
        if (trial.size_B != slots_of(span.batch, kind)->size_B) {
            UT_LOG_ONCE("cannot clone GPU events into a context with other sizes");
            return false;
        }
        place_run(&trial, &run);
    }
    return ut_record_reserve_buffers(queue, into, slots_of(into, kind),
                                     trial.end / U_TRACE_SLOTS_PER_BUFFER);
}

static size_t payload_offset(const struct ut_batch *batch, size_t index)
{
    return index < batch->count ? batch->events[index].data & ~UT_EVENT_FLAGS
                                : batch->payloads.size;
}

static void copy_events(struct ut_batch *into, struct span span)
{
    size_t offset = payload_offset(span.batch, span.begin);
    size_t size = payload_offset(span.batch, span.end) - offset;
    uint32_t shift = (uint32_t)(into->payloads.size - offset);
    ut_bytes_append(&into->payloads, span.batch->payloads.data + offset, size);
    for (size_t i = span.begin; i < span.end; i++) {
        struct ut_gpu_event event = span.batch->events[i];
        event.data += shift;
        into->events[into->count++] = event;
    }
}

/* Points the clones, which start at event `first`, to their own slots. */
static void renumber(struct ut_batch *into, size_t first, size_t count, enum slot_kind kind,
                     uint32_t shift)
{
    for (size_t i = first; i < first + count; i++) {
        uint32_t slot = slot_of(into, i, kind);
        if (slot == UT_NO_SLOT)
            continue;
        slot += shift;
        if (kind == TIMESTAMPS)
            into->events[i].timestamp = slot;
        else
            memcpy(ut_event_data(into, &into->events[i]), &slot, sizeof(slot));
    }
}

/* Gives the clones, which start at event `first`, their slots. Returns the slots as they were
 * before, so that place_run() can find the same places again. */
static struct ut_slots claim_slots(struct ut_batch *into, size_t first, struct span span,
                                   enum slot_kind kind)
{
    const struct ut_slots before = *slots_of(into, kind);
    for (struct run run = {.end = span.begin}; next_run(span, kind, &run);) {
        uint32_t slot = place_run(slots_of(into, kind), &run);
        renumber(into, first + run.begin - span.begin, run.end - run.begin, kind,
                 slot - run.first_slot);
    }
    return before;
}

struct copier {
    u_trace_copy_buffer copy;
    struct u_trace_context *utctx;
    void *cs;
};

static void copy_slots(struct ut_batch *into, struct ut_slots before_claim, struct span span,
                       enum slot_kind kind, const struct copier *copier)
{
    const struct ut_slots *from = slots_of(span.batch, kind);
    const struct ut_slots *to = slots_of(into, kind);
    for (struct run run = {.end = span.begin}; next_run(span, kind, &run);) {
        uint32_t slot = place_run(&before_claim, &run);
        copier->copy(copier->utctx, copier->cs, ut_slot_buffer(from, run.first_slot),
                     ut_slot_offset(from, run.first_slot), ut_slot_buffer(to, slot),
                     ut_slot_offset(to, slot), (uint64_t)run.slot_count * from->size_B);
    }
}

static bool clone_span(struct span span, struct u_trace *ut, const struct copier *copier)
{
    struct ut_batch *into = ut_record_open_batch(ut);
    if (!into)
        return false;
    struct ut_queue *queue = ut->utctx->ut_queue;
    size_t bytes = payload_offset(span.batch, span.end) - payload_offset(span.batch, span.begin);
    if (!ut_record_reserve(queue, into, span.end - span.begin, bytes) ||
        !reserve_slots(queue, into, span, TIMESTAMPS) ||
        !reserve_slots(queue, into, span, INDIRECTS))
        return false;

    size_t first = into->count;
    copy_events(into, span);
    /* The driver's copy may append events of its own, so every slot is claimed before it runs. */
    const struct ut_slots timestamps = claim_slots(into, first, span, TIMESTAMPS);
    const struct ut_slots indirects = claim_slots(into, first, span, INDIRECTS);
    copy_slots(into, timestamps, span, TIMESTAMPS, copier);
    copy_slots(into, indirects, span, INDIRECTS, copier);
    return true;
}

void u_trace_clone_append(struct u_trace_iterator begin, struct u_trace_iterator end,
                          struct u_trace *into, void *cs, u_trace_copy_buffer copy)
{
    if (!begin.ut)
        return;
    struct span span = span_between(begin, end);
    bool source_was_truncated = begin.ut->ut_truncated && span.end == u_trace_num_events(begin.ut);
    if (span.begin < span.end &&
        !clone_span(span, into, &(struct copier){copy, begin.ut->utctx, cs}))
        ut_record_truncate(into, ut_batch_count_dropped(span.batch, span.begin, span.end));
    else if (source_was_truncated)
        ut_record_truncate(into, 0);
}
