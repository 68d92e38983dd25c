/* Sends scopes, GPU ranges and counters to the sysprof that started this process. */
#pragma once

#include "model/sink.h"

/* NULL where the process does not run under sysprof, where this build lacks it, and, after a
 * message, where memory or a thread cannot be had. */
struct ut_sink *ut_sysprof_sink_create(void);
