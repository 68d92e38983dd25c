/* Turns one queue's finished batches into frames, ranges and printed lines. It calls none of the
 * context's callbacks. Apart from ut_timeline_rename(), the retirer's lock guards it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "gpu/batch.h"
#include "gpu/config.h"
#include "gpu/gpu_clock.h"
#include "gpu/outputs.h"
#include "gpu/pass_labels.h"
#include "gpu/statistic_sums.h"
#include "model/pairing.h"
#include "print/fields.h"

#define UT_QUEUE_NAME_SIZE 128

struct ut_timeline {
    const struct ut_queue_config *config;
    struct ut_outputs outputs;
    struct ut_gpu_clock clock;
    unsigned explained_faults; /* those of the clock's that have had their message */
    uint64_t last_read_gpu_ns; /* the latest timestamp of the last batch, placed or not */

    struct ut_sink sink; /* receives what `pairing` produces */
    struct ut_track track;
    char name[UT_QUEUE_NAME_SIZE];
    bool captured; /* an event of this track has been written to the capture */

    /* Set while ut_timeline_count_dropped() runs, whose cause has been logged already. At other
     * times a loss means that the pairing ran out of memory, which still has to be logged. */
    bool loss_is_explained;

    struct ut_pairing *pairing; /* NULL until something takes ranges */
    struct ut_fields fields;
    struct ut_pass_labels pass_labels;
    struct ut_statistics_sums statistics;

    uint32_t frame, batch_in_frame;
    uint32_t eof_count; /* the backlog's `eof_count` when a frame was last ended */
    bool in_frame;      /* the current frame has had a batch */
    bool frame_has_events;
    bool has_frames; /* the program has passed `eof` or a `frame_nr` */

    /* A new name waits here, so that the program never has to take the retirer's lock. */
    pthread_mutex_t rename_lock;
    char new_name[UT_QUEUE_NAME_SIZE];
    atomic_bool renamed;
};

/* What was read from the driver for one batch. */
struct ut_batch_results {
    const uint64_t *times; /* in GPU nanoseconds, for each event; 0 before the first timestamp */
    const char *indirects; /* a copy of each indirect slot, `indirects.size_B` apart, or NULL */

    /* ut_timeline_measure() fills these in. `batch_times` covers the events from `first_timed` on,
     * and is valid only if there is such an event. */
    size_t first_timed;
    struct ut_batch_times batch_times;
};

/* Returns the event's indirect arguments, or NULL where none were captured. */
static inline const void *ut_results_indirect(const struct ut_batch_results *results,
                                              const struct ut_batch *batch,
                                              const struct ut_gpu_event *event)
{
    uint32_t slot = ut_event_indirect(batch, event);
    if (slot == UT_NO_SLOT || !results->indirects)
        return NULL;
    return results->indirects + (size_t)slot * batch->indirects.size_B;
}

void ut_timeline_init(struct ut_timeline *timeline, const struct ut_queue_config *config);

/* Ends the frame, the track and the outputs, and frees the memory. May be repeated. */
void ut_timeline_close(struct ut_timeline *timeline);

/* Copies `name`; NULL or an empty one gives the default. Any thread may call this. */
void ut_timeline_rename(struct ut_timeline *timeline, const char *name);

/* Applies a pending rename, and returns the queue's name. */
const char *ut_timeline_name(struct ut_timeline *timeline);

/* Ends the current frame if the program's count of ended frames has grown. */
void ut_timeline_apply_eof(struct ut_timeline *timeline, uint32_t eof_count);

/* Assigns a batch to a frame. Call it for every batch with events, also one that is dropped. */
void ut_timeline_begin_batch(struct ut_timeline *timeline, const struct ut_batch *batch);

/* Starts a frame in the printed output, unless one is open. */
void ut_timeline_write_empty_batch(struct ut_timeline *timeline, const struct ut_batch *batch);

/* Completes `results` from its times. `retire_ns` is a boot time at which the batch had finished.
 */
void ut_timeline_measure(const struct ut_timeline *timeline, const struct ut_batch *batch,
                         struct ut_batch_results *results, uint64_t retire_ns);

void ut_timeline_write_batch(struct ut_timeline *timeline, const struct ut_batch *batch,
                             const struct ut_batch_results *results);

/* Counts the open ranges as unmatched. Call it where a batch is skipped because nobody wants it,
 * so that a later end cannot be paired with the wrong start. */
void ut_timeline_end_open_ranges(struct ut_timeline *timeline);

/* Counts `count` events as dropped, and the open ranges too, since their ends may be among them.
 * It logs nothing: the caller has said why, or the thread that dropped them has. */
void ut_timeline_count_dropped(struct ut_timeline *timeline, uint64_t count);

void ut_timeline_write_hang(struct ut_timeline *timeline, struct ut_event *event);

/* Describes a tracepoint to the pairing; `fields` holds its arguments. */
struct ut_point ut_point_of(const struct u_tracepoint *tp, const struct ut_fields *fields);

static inline const char *ut_range_name(const struct u_tracepoint *tp)
{
    return tp->range_name ? tp->range_name : tp->name;
}
