/* Describes where a queue has stopped, on standard error and in the capture. */
#pragma once

#include "gpu/timeline.h"

/* How far the GPU has come in a list of batches that have not retired. */
struct ut_hang_position {
    const struct ut_batch *oldest; /* the head of the list */
    const struct ut_batch *batch;  /* the one that it stopped in */
    size_t events_reached;         /* how many of that batch's events it has passed */
};

/* `what` names the event in the trace, and `detail` follows it in the message. `hung_at` is NULL
 * where no batch is involved. Call this with the lock held that guards the timeline and the list.
 */
void ut_hang_report(struct ut_timeline *timeline, const struct ut_hang_position *hung_at,
                    const char *what, const char *detail);
