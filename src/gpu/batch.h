/* A batch: the events recorded into one u_trace between two flushes, with their payloads and the
 * driver's buffers that the GPU writes their results to. One thread at a time uses a batch. */
#pragma once

#include <stdalign.h>

#include <utrace/gpu.h>
#include <utrace/tracepoint.h>

#include "base/bytes.h"
#include "base/macros.h"

#define UT_CACHE_LINE 64
/* How far apart two threads' data must be. Processors fetch cache lines in pairs. */
#define UT_SEPARATION (2 * UT_CACHE_LINE)
#define UT_NO_SLOT UINT32_MAX
#define UT_NO_NAME UINT32_MAX
#define UT_PAYLOAD_ALIGNMENT 8

/* A slot is the place for one timestamp, or for one event's indirect arguments, in a buffer of the
 * driver's. Slots are numbered across the buffers, U_TRACE_SLOTS_PER_BUFFER in each. */
struct ut_slots {
    uint32_t next, end;    /* [next, end) are the free slots of the buffer that is being filled */
    uint32_t size_B;       /* of one slot */
    uint32_t buffer_count; /* includes buffers that are kept from an earlier use of the batch */
    void **buffers;
    size_t capacity;
};

/* Payload offsets are aligned, which leaves the low bits of an event's `data` for these flags. With
 * UT_HAS_INDIRECT, the slot number of its indirect arguments precedes the payload, padded to
 * UT_PAYLOAD_ALIGNMENT. pass_labels.h explains UT_IN_TILED_PASS. An event with UT_UNTIMED
 * only carries data for another. */
#define UT_HAS_INDIRECT 1u
#define UT_IN_TILED_PASS 2u
#define UT_UNTIMED 4u
#define UT_EVENT_FLAGS (UT_HAS_INDIRECT | UT_IN_TILED_PASS | UT_UNTIMED)

struct ut_gpu_event {
    const struct u_tracepoint *tp; /* NULL after u_trace_disable_event_range() */
    uint32_t data;                 /* an offset into the batch's `payloads` */
    uint32_t timestamp;            /* a slot, or UT_NO_SLOT */
};

struct ut_batch {
    /* Recording an event touches only this first group of fields. */
    alignas(UT_CACHE_LINE) struct ut_gpu_event *events;
    size_t count, capacity;
    struct ut_bytes payloads;
    struct ut_slots timestamps;
    u_trace_record_ts record_ts;

    /* These are set at the flush. `earliest_ns` is first set when recording begins. */
    struct ut_batch *next; /* in whichever list holds the batch */
    void *flush_data;
    struct ut_outputs *new_outputs; /* in an empty batch that marks a change of outputs */
    uint64_t submit_ns;             /* boot time, or 0 where unknown */
    uint64_t earliest_ns;           /* the GPU cannot have started it before this boot time, or 0 */
    size_t backlog_size;            /* the bytes that were added to the backlog's count for it */
    uint32_t frame_nr, submission_id;
    uint32_t eof_count;   /* how many frames the program had ended before this flush */
    uint32_t name_offset; /* of the command buffer's name in `payloads`, or UT_NO_NAME */
    bool free_data;
    bool submit_is_exact; /* the driver gave `submit_ns`; otherwise it is the time of the flush */
    bool first_held;      /* at its flush no other batch was held: see backlog.h */
    bool follows_dropped; /* a flush just before it dropped all of its events */
    bool truncated;       /* the events that followed its last one were dropped */
    bool watch_if_empty;  /* poll get_progress for it even if it has no events */

    /* Its buffers are from an earlier use, and are deleted before new ones are created. */
    bool has_stale_buffers;

    struct ut_slots indirects;

    /* A u_trace may outlive its context, so the batch itself knows how to delete its buffers. */
    uint64_t queue_serial;
    u_trace_delete_buffer delete_buffer;

    size_t pooled_size;       /* the bytes that were added to the pool's count for it */
    const void *first_buffer; /* a copy for the pool, whose prefetching must not wait for a load */
};

static inline void *ut_slot_buffer(const struct ut_slots *slots, uint32_t slot)
{
    return slots->buffers[slot / U_TRACE_SLOTS_PER_BUFFER];
}

static inline uint64_t ut_slot_offset(const struct ut_slots *slots, uint32_t slot)
{
    return (uint64_t)(slot % U_TRACE_SLOTS_PER_BUFFER) * slots->size_B;
}

/* Skips the rest of the current buffer and moves to the next one, which must exist. */
static inline void ut_slots_next_buffer(struct ut_slots *slots)
{
    slots->next = slots->end;
    slots->end += U_TRACE_SLOTS_PER_BUFFER;
}

static inline bool ut_event_has_timestamp(const struct ut_gpu_event *event)
{
    return event->tp && event->timestamp != UT_NO_SLOT;
}

static inline char *ut_event_data(const struct ut_batch *batch, const struct ut_gpu_event *event)
{
    return batch->payloads.data + (event->data & ~UT_EVENT_FLAGS);
}

static inline void *ut_event_payload(const struct ut_batch *batch, const struct ut_gpu_event *event)
{
    return ut_event_data(batch, event) + (event->data & UT_HAS_INDIRECT ? UT_PAYLOAD_ALIGNMENT : 0);
}

/* Returns the slot of the event's indirect arguments, or UT_NO_SLOT. */
static inline uint32_t ut_event_indirect(const struct ut_batch *batch,
                                         const struct ut_gpu_event *event)
{
    uint32_t slot = UT_NO_SLOT;
    if (event->data & UT_HAS_INDIRECT)
        memcpy(&slot, ut_event_data(batch, event), sizeof(slot));
    return slot;
}

/* Returns the bytes that the batch holds, on the CPU and the GPU together. */
static inline size_t ut_batch_size(const struct ut_batch *batch)
{
    size_t slot_bytes = (size_t)batch->timestamps.buffer_count * batch->timestamps.size_B +
                        (size_t)batch->indirects.buffer_count * batch->indirects.size_B;
    return sizeof(*batch) + batch->capacity * sizeof(batch->events[0]) + batch->payloads.capacity +
           slot_bytes * U_TRACE_SLOTS_PER_BUFFER;
}

/* Counts the range starts and instants among events [begin, end). That is the number to report
 * when those events are dropped, since a range counts once. */
uint64_t ut_batch_count_dropped(const struct ut_batch *batch, size_t begin, size_t end);

/* Has the driver delete one of the batch's buffers. Returns false when there was none left. */
bool ut_batch_delete_one_buffer(struct ut_batch *batch, struct u_trace_context *utctx);

/* Frees the batch's own memory. It calls no callback, so buffers that remain are leaked. */
void ut_batch_free(struct ut_batch *batch);
