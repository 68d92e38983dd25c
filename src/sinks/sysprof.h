/* Sends scopes, GPU ranges and counters to the sysprof that started this process. */
#pragma once

#include "model/sink.h"

/* NULL where the process does not run under sysprof, where this build lacks it, and, after a
 * message, where memory or a thread cannot be had. A process has one at a time. */
struct ut_sink *ut_sysprof_sink_create(void);

/* Whether this process has such a sink. Thread safe. */
bool ut_sysprof_is_watching(void);

/* Sends one mark through that sink, if there is one, and to nothing else. `start_ns` is monotonic
 * time; `group` may be NULL for ours. Thread safe. */
void ut_sysprof_mark(uint64_t start_ns, uint64_t duration_ns, const char *group,
                     struct ut_text name);
