/* What is fixed when a queue is created. Every part of the queue reads it, without a lock. */
#pragma once

#include <utrace/gpu.h>

struct ut_queue_config {
    struct u_trace_context *utctx;
    struct u_trace_context_params driver; /* its strings are NULL, as the caller owns them */
    uint64_t serial;                      /* never reused in the process */
    unsigned number;                      /* the N of "GPU queue N", and the %i of a file name */
    uint64_t hang_timeout_ns;             /* UT_FOREVER where hangs are not reported */
    size_t memory_limit;                  /* in bytes, for the batches that wait to retire */

    /* Mesa's drivers expect record_ts before capture_data. Other contexts get the copies first,
     * which keeps their cost out of the range that the timestamp starts. */
    bool timestamp_before_capture;
};
