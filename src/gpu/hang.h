/* Says where a queue has stopped, on standard error and in the capture. Call these with the
 * worker's lock held; they are about its first pending batch. */
#pragma once

#include "gpu/queue.h"

/* Once for each batch. With UT_POLLING the driver is asked how far the GPU got; with UT_READING
 * that is as far as the worker has read. */
void ut_hang_report(struct ut_queue *queue, enum ut_phase phase, uint64_t waited_ns);

/* Once for each queue. */
void ut_hang_report_device_lost(struct ut_queue *queue);
