/* What recording and cloning share. */
#pragma once

#include "gpu/batch.h"

/* The batch that `ut` appends to. NULL where it must drop events. */
struct ut_batch *ut_record_open_batch(struct u_trace *ut);

/* Counts `losses`, and drops whatever else comes before the flush: a hole in the middle of a batch
 * could join a start to the wrong end. */
void ut_record_truncate(struct u_trace *ut, uint64_t losses);
