/* Judges the evidence from one device. docs/doctor.md gives each check's limits. */
#pragma once

#include "doctor/evidence.h"

enum ut_check_status {
    UT_CHECK_PASSED,
    UT_CHECK_NOTED, /* worth knowing, but no reason to distrust the numbers */
    UT_CHECK_FAILED,
};

struct ut_check {
    const char *name; /* its key in JSON */
    enum ut_check_status status;
    double value; /* NAN for a check that measures nothing */
    char text[640];
};

enum {
    UT_MAX_CHECKS = 8
};

struct ut_checks {
    size_t count;
    struct ut_check items[UT_MAX_CHECKS];
    bool trusted; /* none failed */
};

/* Whether `scaling` is out of its limits, so that ut_doctor_collect_longer() should decide it. */
bool ut_doctor_doubts_scaling(const struct ut_doctor_evidence *evidence);

void ut_doctor_judge(const struct ut_doctor_evidence *evidence, struct ut_checks *checks);
