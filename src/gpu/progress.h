/* Follows the GPU through the oldest batch, and reports where it has stopped if that batch does not
 * finish. Call each function with the retirer's lock held. */
#pragma once

#include "gpu/retirer.h"

/* Polls the driver's get_progress, which must exist, until `batch`, the oldest, is no longer
 * pending. It releases the lock meanwhile, and reports a hang after the timeout. Returns
 * U_TRACE_PROGRESS_PENDING after one poll without `may_wait`, or if the queue was abandoned, and
 * U_TRACE_PROGRESS_DISCARD for a pending batch under `drop_pending`. For the retiring thread. */
enum u_trace_progress ut_wait_for_batch(struct ut_retirer *retirer, const struct ut_batch *batch,
                                        bool may_wait);

/* Reports a lost device, once for each queue. It releases the lock to ask the driver how far the
 * GPU had come, and returns false if the queue was abandoned meanwhile. For the retiring thread. */
bool ut_report_device_loss(struct ut_retirer *retirer);

/* Reports that the retiring thread has been inside the driver for `waited_ns`, unless a hang has
 * been reported for the current batch. For other threads. */
void ut_report_stuck_retirer(struct ut_retirer *retirer, uint64_t waited_ns);
