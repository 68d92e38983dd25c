/* The steps of recording that cloning also needs. The threading is that of a u_trace. */
#pragma once

#include "gpu/queue.h"

/* Returns the batch that `ut` appends to, taking one from the pool if it has none. Returns NULL
 * where its events must be dropped. */
struct ut_batch *ut_record_open_batch(struct u_trace *ut);

/* Makes room for more events and payload bytes. Returns false when memory runs out, or the backlog
 * is at its limit. */
bool ut_record_reserve(struct ut_queue *queue, struct ut_batch *batch, size_t events, size_t bytes);

/* Makes sure that `slots`, which are the batch's, have `count` buffers. Returns false when the
 * driver fails, or the backlog is at its limit. */
bool ut_record_reserve_buffers(struct ut_queue *queue, struct ut_batch *batch,
                               struct ut_slots *slots, uint32_t count);

/* Counts `dropped` as dropped, and makes `ut` drop every further event until it is flushed. With a
 * gap in the middle of a batch, a start could be paired with the wrong end. */
void ut_record_truncate(struct u_trace *ut, uint64_t dropped);

/* As u_trace_append(), but the event shares the timestamp before it, and has an indirect slot for
 * the caller to fill, whether or not indirect arguments are captured. */
void *ut_record_append_untimed(struct u_trace *ut, const struct u_tracepoint *tp,
                               struct u_trace_address *indirect);
