/* What the driver's compiler made of each shader: its registers and spills. */
#pragma once

#include "analysis/hotspots.h"

#define UT_NOT_TOLD UINT64_MAX

struct ut_executable {
    struct ut_text shader; /* the hash of its pipeline, in hexadecimal */
    struct ut_text name, stage, details;
    uint64_t registers, spills, instructions; /* or UT_NOT_TOLD */
    uint64_t time_ns;                         /* of the hotspots that run its pipeline */
    size_t order;
};

/* Zeroed means empty. */
struct ut_executables {
    UT_VECTOR(struct ut_executable) list; /* once finished, the longest time first */
    bool overflowed;                      /* there were more, which are left out */
    struct ut_map seen;
    struct ut_intern texts;
};

/* Takes an INSTANT, and returns whether it is one of a shader's statistics. */
bool ut_executables_add(struct ut_executables *executables, const struct ut_event *event);

/* Finds their times, and the names that their pipelines got after they were made. */
void ut_executables_finish(struct ut_executables *executables, const struct ut_hotspots *hotspots);

void ut_executables_fini(struct ut_executables *executables);
