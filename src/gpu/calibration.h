/* Samples the GPU's clock through the driver's calibrate callback, for the timeline's clock. */
#pragma once

#include "gpu/retirer.h"

/* Takes a sample if the last one is too old for a batch with these `times`. The first sample of a
 * queue also measures the clock's rate, which takes about 5 ms, or 35 ms if the rate is wrong. For
 * the retiring thread, with the lock held, which it releases around the callback. Returns false if
 * the queue was abandoned meanwhile; a sample that fails leaves the clock as it was. */
bool ut_calibrate_if_due(struct ut_retirer *retirer, const struct ut_batch_times *times);
