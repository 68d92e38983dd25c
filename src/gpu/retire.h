/* Retires batches in the order of their flushes: waits until the GPU has finished each, reads its
 * results from the driver, writes them to the timeline and returns the batch to the pool. */
#pragma once

#include "gpu/retirer.h"

/* How far ut_retire_batches() goes. */
enum ut_retire_mode {
    UT_RETIRE_ALL,      /* waits for the GPU */
    UT_RETIRE_FINISHED, /* stops at the first batch that get_progress calls pending */
    UT_RETIRE_EMPTY,    /* stops at the first batch that has work on the GPU */
};

/* Retires batches that have been handed over, and returns whether there were any. Takes the lock.
 */
bool ut_retire_batches(struct ut_retirer *retirer, enum ut_retire_mode mode);

/* Deletes the buffers that were left for the program's threads to delete. For the retiring thread,
 * once the queue is idle or someone waits for it. Takes the lock. */
void ut_retirer_delete_deferred(struct ut_retirer *retirer);
