/* Runs the workload on one device, without and with tracing, and collects what it showed. */
#pragma once

#include "base/bytes.h"
#include "doctor/workload.h"

/* The option by which utrace runs itself as a workload. Its value is "API:INDEX". */
#define UT_DOCTOR_WORKLOAD_OPTION "workload"

/* One dispatch, as the analysis that every report uses sees it. */
struct ut_doctor_range {
    uint64_t start_ns, end_ns, self_ns;
};

struct ut_doctor_evidence {
    const struct ut_doctor_api *api;
    struct ut_doctor_run untraced, traced;
    struct ut_bytes problem;  /* why there is no more evidence; empty if all of it is here */
    struct ut_bytes messages; /* the lines that utrace wrote while it traced */
    bool clock_estimated;
    size_t range_count, expected_range_count;
    struct ut_doctor_range *ranges;    /* in the order of the dispatches */
    struct ut_doctor_evidence *longer; /* a traced run with longer dispatches; may be NULL */
};

/* Never fails: what went wrong is in `problem`. */
void ut_doctor_collect(const struct ut_doctor_api *api, uint32_t index,
                       struct ut_doctor_evidence *evidence);

/* A busy machine lets a software driver's short dispatch run in one go and interrupts its long one,
 * which then really takes more than its share. This sets `longer` to a run in which all are too
 * long for that, unless that run is incomplete. `evidence` must be complete. */
void ut_doctor_collect_longer(uint32_t index, struct ut_doctor_evidence *evidence);

/* Whether both runs have finished, and the trace has a range for each dispatch. */
bool ut_doctor_is_complete(const struct ut_doctor_evidence *evidence);

void ut_doctor_evidence_fini(struct ut_doctor_evidence *evidence);

/* The ranges of one submit. There must be as many ranges as expected. */
const struct ut_doctor_range *ut_doctor_ranges_of(const struct ut_doctor_evidence *evidence,
                                                  uint32_t round, enum ut_doctor_step step);

/* The workload's side: runs it with the struct ut_doctor_run that is standard input. */
bool ut_doctor_serve(const struct ut_doctor_api *api, uint32_t index);
