/* Waits for batches, reads them and gives them back. One thread at a time. */
#pragma once

#include "gpu/queue.h"

/* Retires what has been handed over. Unless it `may_wait`, it stops at the first batch with events;
 * or, where no thread can be started, at one that the driver calls pending. True if there was
 * anything to do. */
bool ut_retire_handed(struct ut_queue *queue, bool may_wait);

/* With the worker's lock held: adds what has been handed over to the pending batches. */
void ut_retire_collect(struct ut_queue *queue);
