/* One event of Chrome's JSON format, as the parser gathers it. Zeroed means empty. */
#pragma once

#include "read/arg_list.h"

/* Those that events have most often come first. */
enum ut_chrome_field {
    UT_CHROME_PHASE,
    UT_CHROME_TIME,
    UT_CHROME_PID,
    UT_CHROME_TID,
    UT_CHROME_NAME,
    UT_CHROME_CATEGORY,
    UT_CHROME_DURATION,
    UT_CHROME_ID,
    UT_CHROME_SCOPE,
    UT_CHROME_BIND_ID,
    UT_CHROME_LOCAL_ID, /* these two are inside "id2" */
    UT_CHROME_GLOBAL_ID,
    UT_CHROME_FIELD_COUNT,
};

struct ut_chrome_fields {
    /* Strings and numbers are both kept as their text. */
    struct ut_bytes values[UT_CHROME_FIELD_COUNT];
    struct ut_arg_list args; /* not finished; numbers have the type U_TRACE_VALUE_REAL */
};

/* Empty where the event lacks it. */
static inline struct ut_text ut_chrome_field(const struct ut_chrome_fields *fields,
                                             enum ut_chrome_field field)
{
    return ut_bytes_text(&fields->values[field]);
}

/* 0 where the event has none, or none so far. */
static inline char ut_chrome_phase(const struct ut_chrome_fields *fields)
{
    const struct ut_text phase = ut_chrome_field(fields, UT_CHROME_PHASE);
    return (char)(phase.size == 1 ? phase.data[0] : 0);
}
