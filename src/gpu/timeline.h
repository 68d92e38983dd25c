/* Turns one queue's retired batches into frames, ranges and lines of print. Not thread safe. */
#pragma once

#include "gpu/batch.h"
#include "gpu/gpu_clock.h"
#include "gpu/outputs.h"
#include "model/pairing.h"
#include "print/fields.h"

#define UT_QUEUE_NAME_SIZE 128

struct ut_timeline {
    struct ut_outputs outputs;
    struct ut_gpu_clock clock;

    struct ut_sink sink;
    struct ut_track track;
    char name[UT_QUEUE_NAME_SIZE];
    bool captured;          /* the capture knows the track */
    bool loss_is_explained; /* the pairing's losses are not its own lack of memory */

    struct ut_pairing *pairing; /* NULL until something takes ranges */
    struct ut_fields fields;
    struct ut_bytes zeros; /* for indirect arguments that were not captured */

    uint32_t frame, batch_in_frame, eof_count;
    bool in_frame, has_frames;
};

void ut_timeline_init(struct ut_queue *queue);

/* Ends the frame, the track and the outputs, and frees the memory. May be repeated. */
void ut_timeline_close(struct ut_queue *queue);

/* Every batch with events comes through here first, to take its place in a frame. */
void ut_timeline_begin_batch(struct ut_queue *queue, const struct ut_batch *batch);

/* `times` has the GPU's time of each event, 0 before the first timestamp. */
void ut_timeline_write_batch(struct ut_queue *queue, const struct ut_batch *batch,
                             const uint64_t *times, uint64_t retire_ns);

/* The stream breaks off here, and ranges that are open count as unmatched. */
void ut_timeline_break(struct ut_queue *queue);

/* Counts events as dropped, and the open ranges too, since their ends may be among them. The caller
 * sees to the message. */
void ut_timeline_lose(struct ut_queue *queue, uint64_t count);

/* Ends the frame, if there has been an `eof` since its last batch. */
void ut_timeline_reach_eof(struct ut_queue *queue, uint32_t eof_count);

void ut_timeline_write_hang(struct ut_queue *queue, struct ut_event *event);

/* Brings the track's name up to date, and returns it. */
const char *ut_timeline_name(struct ut_queue *queue);

/* Describes a tracepoint to the pairing; `fields` holds its arguments. */
struct ut_point ut_point_of(const struct u_tracepoint *tp, const struct ut_fields *fields);

static inline const char *ut_range_name(const struct u_tracepoint *tp)
{
    return tp->range_name ? tp->range_name : tp->name;
}
