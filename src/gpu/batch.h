/* The events of one command buffer, with their payloads and GPU buffers. One thread at a time. */
#pragma once

#include <utrace/gpu.h>
#include <utrace/tracepoint.h>

#include "base/bytes.h"
#include "base/macros.h"

#define UT_NO_SLOT UINT32_MAX
#define UT_PAYLOAD_ALIGNMENT 8

/* Numbered slots in a row of the driver's buffers. */
struct ut_slots {
    uint32_t next, end; /* the free slots of the buffer in use */
    uint32_t size_B;
    uint32_t buffer_count; /* recycled ones too */
    void **buffers;
    size_t capacity;
};

/* In an event's `data`: its first eight bytes hold the slot of its indirect arguments. */
#define UT_HAS_INDIRECT 1u

struct ut_gpu_event {
    const struct u_tracepoint *tp; /* NULL once disabled */
    uint32_t data;                 /* the offset of its payload in the batch's */
    uint32_t timestamp;            /* a slot, or UT_NO_SLOT */
};

struct ut_batch {
    /* What every event touches. */
    struct ut_gpu_event *events;
    size_t count, capacity;
    struct ut_bytes payloads;
    struct ut_slots timestamps;
    u_trace_record_ts record_ts;

    /* Set by the flush. */
    struct ut_batch *next;
    void *flush_data;
    struct ut_outputs *new_outputs; /* in a batch that only marks where they take over */
    uint64_t submit_ns;             /* 0 where unknown */
    size_t weight;                  /* its memory, as the backlog counted it */
    uint32_t frame_nr, eof_count, submission_id;
    uint32_t description; /* the offset of a string in `payloads`, or UT_NO_SLOT */
    bool free_data;
    bool first_to_wait; /* all earlier batches had been handed over */
    bool truncated;     /* events after these were dropped */
    bool watched;       /* for a hang, even if it is empty */

    struct ut_slots indirects;

    /* A u_trace may be finished after its context. */
    uint64_t queue_serial;
    u_trace_delete_buffer delete_buffer;

    size_t pooled_size; /* as the pool last counted it */
};

static inline void *ut_slot_buffer(const struct ut_slots *slots, uint32_t slot)
{
    return slots->buffers[slot / U_TRACE_SLOTS_PER_BUFFER];
}

static inline uint64_t ut_slot_offset(const struct ut_slots *slots, uint32_t slot)
{
    return (uint64_t)(slot % U_TRACE_SLOTS_PER_BUFFER) * slots->size_B;
}

static inline char *ut_event_data(const struct ut_batch *batch, const struct ut_gpu_event *event)
{
    return batch->payloads.data + (event->data & ~UT_HAS_INDIRECT);
}

static inline void *ut_event_payload(const struct ut_batch *batch, const struct ut_gpu_event *event)
{
    return ut_event_data(batch, event) + (event->data & UT_HAS_INDIRECT ? UT_PAYLOAD_ALIGNMENT : 0);
}

static inline uint32_t ut_event_indirect(const struct ut_batch *batch,
                                         const struct ut_gpu_event *event)
{
    uint32_t slot = UT_NO_SLOT;
    if (event->data & UT_HAS_INDIRECT)
        memcpy(&slot, ut_event_data(batch, event), sizeof(slot));
    return slot;
}

/* Bytes held, on the CPU and the GPU. */
static inline size_t ut_batch_size(const struct ut_batch *batch)
{
    size_t slot_bytes = (size_t)batch->timestamps.buffer_count * batch->timestamps.size_B +
                        (size_t)batch->indirects.buffer_count * batch->indirects.size_B;
    return sizeof(*batch) + batch->capacity * sizeof(batch->events[0]) + batch->payloads.capacity +
           slot_bytes * U_TRACE_SLOTS_PER_BUFFER;
}

/* Makes room for more events and payload bytes. False when memory or the queue's limit runs out. */
bool ut_batch_reserve(struct ut_queue *queue, struct ut_batch *batch, size_t events, size_t bytes);

/* Makes sure that `slots` has so many buffers. False when the driver or the limit says no. */
bool ut_batch_reserve_buffers(struct ut_queue *queue, struct ut_batch *batch,
                              struct ut_slots *slots, uint32_t count);

/* Leaves the rest of the buffer in use empty, and goes on in the next, which must exist. */
static inline void ut_slots_next_buffer(struct ut_slots *slots)
{
    slots->next = slots->end;
    slots->end += U_TRACE_SLOTS_PER_BUFFER;
}

/* How many ranges and instants events [begin, end) stand for. */
uint64_t ut_batch_count_losses(const struct ut_batch *batch, size_t begin, size_t end);

void ut_batch_delete_buffers(struct ut_batch *batch, struct u_trace_context *utctx);

/* Frees its own memory, and calls no callback. */
void ut_batch_free(struct ut_batch *batch);
