/* Makes the model's tracks from Perfetto's descriptors, when an event first needs them. */
#pragma once

#include "read/perfetto/reader.h"

struct ut_read_track {
    struct ut_track track;
    uint64_t key;
    uint32_t sequence_id;   /* of a thread that utrace wrote; else 0 */
    uint32_t default_count; /* how many sequences have it as their default */
    uint32_t open_count;    /* of utrace's slices, unless it is a default */
    uint32_t delayed_count;
    uint64_t released_ns;     /* the latest time among the delayed events that were passed on */
    double sum;               /* of an incremental counter */
    uint32_t sum_clear_count; /* clearing its sequence's state restarts the sum */
    struct ut_read_descriptor *descriptor;
    struct ut_read_track *next; /* of the same descriptor, or among the spare ones */
};

void ut_read_track_descriptor(struct ut_trace_reader *reader,
                              const struct ut_read_sequence *sequence, struct ut_text message);

/* What a counter's next value is, where its descriptor says that it is written scaled or as a
 * change. */
double ut_read_counter_value(struct ut_read_track *track, const struct ut_read_sequence *sequence,
                             double written);

/* Describes a queue of another writer, which gives it no descriptor. */
void ut_read_describe_queue(struct ut_trace_reader *reader, uint64_t uuid, struct ut_text name,
                            int32_t pid);

/* The track of this kind for `uuid`. utrace's threads are told apart by sequence too, since
 * each copy of the library writes its own. NULL after refusing the trace. */
struct ut_read_track *ut_read_track(struct ut_trace_reader *reader,
                                    const struct ut_read_sequence *sequence, uint64_t uuid,
                                    enum ut_track_kind kind);

/* Where the asynchronous events of this track's process go. NULL after refusing the trace. */
struct ut_read_track *ut_read_async_track(struct ut_trace_reader *reader,
                                          const struct ut_read_sequence *sequence,
                                          const struct ut_read_track *of_process);

/* Whether a descriptor has called `uuid` a thread. */
bool ut_read_is_thread(const struct ut_trace_reader *reader, uint64_t uuid);

/* Whether `uuid` is where utrace marks the losses of a process. */
bool ut_read_is_loss_track(const struct ut_trace_reader *reader, uint64_t uuid);

/* Ends a thread's track. A later event of the thread starts a new one. */
void ut_read_track_end(struct ut_trace_reader *reader, struct ut_read_track *track,
                       bool thread_is_gone);

/* Ends every track, and frees all. */
void ut_read_tracks_fini(struct ut_trace_reader *reader);
