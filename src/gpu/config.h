/* A queue's settings, which ut_context_init(), ut_registry_add() and ut_context_set_options() fill
 * in. They are constant from the first flush on, so they are read without a lock. */
#pragma once

#include <utrace/gpu.h>

/* Callbacks in the forms of released Mesa, or NULL. The ones in `driver` pass their calls on. */
struct ut_mesa_callbacks {
    u_trace_record_ts_void record_ts;
    u_trace_read_ts_no_flags read_ts;
};

/* What the library's own back ends can ask for, beyond u_trace_context_params. */
struct ut_back_end_options {
    uint8_t track_notes;       /* a set of ut_queue_note */
    bool reports_missing_ends; /* a range that never ends is the program's mistake */
};

struct ut_queue_config {
    struct ut_back_end_options back_end;
    struct u_trace_context *utctx;
    struct u_trace_context_params driver; /* its strings are NULL, as the caller owns them */
    uint64_t serial;                      /* never reused in the process */
    unsigned number;                      /* the N of "GPU queue N", and the %i of a file name */
    uint64_t hang_timeout_ns;             /* UT_FOREVER where hangs are not reported */
    size_t memory_limit;                  /* in bytes, for the batches that wait to retire */

    /* Mesa's drivers expect record_ts before capture_data. Other contexts get the copies first,
     * which keeps their cost out of the range that the timestamp starts. */
    bool timestamp_before_indirects;
    /* As on Mesa's development branch, a batch with no events still starts a printed frame. */
    bool empty_batches_print;
    /* Mesa deletes a batch's buffers after its flush data, so its drivers allow any delay. */
    bool may_defer_deletion;
    struct ut_mesa_callbacks mesa;
};
