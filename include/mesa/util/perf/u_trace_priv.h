/* Mesa's name for what generated code uses. */
#ifndef UTRACE_MESA_U_TRACE_PRIV_H
#define UTRACE_MESA_U_TRACE_PRIV_H

#include <utrace/tracepoint.h>

#include "u_trace.h"

#endif
