/* Prints the findings of `utrace doctor` on standard output, device by device. */
#pragma once

#include "doctor/checks.h"
#include "report/json_writer.h"

/* Set `as_json`, and zero the rest. */
struct ut_doctor_output {
    bool as_json;
    struct ut_json json;
    unsigned device_count, trusted_count;
    struct ut_bytes absences; /* a line for each API that has no device */
};

void ut_doctor_show_start(struct ut_doctor_output *output);
void ut_doctor_show_device(struct ut_doctor_output *output,
                           const struct ut_doctor_evidence *evidence,
                           const struct ut_checks *checks);
void ut_doctor_show_absence(struct ut_doctor_output *output, const char *api, const char *reason);

/* Returns whether there was a device, and every one can be trusted. */
bool ut_doctor_show_verdict(struct ut_doctor_output *output);
