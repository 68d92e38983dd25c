/* Mesa's name for the GPU tracing API. */
#ifndef UTRACE_MESA_U_TRACE_H
#define UTRACE_MESA_U_TRACE_H

#include <stdio.h>

#include <utrace/gpu.h>

#endif
