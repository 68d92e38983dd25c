/* Reads the timestamps and indirect arguments of a finished batch from the driver, and hands them
 * to the timeline. */
#pragma once

#include "gpu/retirer.h"

/* Reads the results, calibrates the clock if that is due, and writes the events to the timeline and
 * the driver's Perfetto callbacks. With a driver that has no get_progress, this is also where the
 * thread waits for the GPU. If memory runs out, the events are counted as dropped. For the retiring
 * thread, with the lock held, which it releases while it calls the driver. Returns false if the
 * queue was abandoned meanwhile. */
bool ut_read_batch(struct ut_retirer *retirer, const struct ut_batch *batch);
