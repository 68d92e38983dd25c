/* Reads the timestamps and indirect arguments of a finished batch from the driver, and hands them
 * to the timeline. */
#pragma once

#include "gpu/retirer.h"

/* With a driver that has no get_progress, this is also where the thread waits for the GPU. If
 * memory runs out, the batch's events are counted as dropped. For the retiring thread, with the
 * lock held, which it releases around each callback. Returns false if the queue was abandoned
 * meanwhile. */
bool ut_read_batch(struct ut_retirer *retirer, const struct ut_batch *batch);
