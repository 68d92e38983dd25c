/* Messages for the user, on standard error or through the callback of <utrace/log.h>. Any thread
 * may call these. */
#pragma once

#include <stdatomic.h>

#include "base/macros.h"

UT_BEGIN_SHARED

/* Writes "utrace: MESSAGE\n" in one call, cut at 4 KiB, with control characters other than the line
 * feed replaced. Allocates nothing, raises no signal and keeps errno. */
void ut_log(const char *format, ...) UT_PRINTF(1, 2);

/* The same, the first time that this place in the code is reached. */
#define UT_LOG_ONCE(...)                            \
    do {                                            \
        static atomic_flag said = ATOMIC_FLAG_INIT; \
        if (!atomic_flag_test_and_set(&said))       \
            ut_log(__VA_ARGS__);                    \
    } while (0)

UT_END_SHARED
