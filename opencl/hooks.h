/* What tables/generate.py writes. */
#pragma once

#include "api.h"

/* The layer's hooks. For an entry that is NULL, the loader calls the next layer directly. */
extern const cl_icd_dispatch ut_cl_hooks;

/* Applies UTRACE_CL_TRACEPOINT. Call it once, before any hook. */
void ut_cl_toggles_init(void);
