/* Mesa's names for <utrace/cpu.h>. */
#ifndef UTRACE_MESA_CPU_TRACE_H
#define UTRACE_MESA_CPU_TRACE_H

#include "u_gpuvis.h"
#include "u_perfetto.h"
#include "u_sysprof.h"

#define mesa_trace_flow u_trace_flow

#define MESA_TRACE_SCOPE U_TRACE_SCOPE
#define MESA_TRACE_SCOPE_IF U_TRACE_SCOPE_IF
#define MESA_TRACE_SCOPE_FLOW U_TRACE_SCOPE_FLOW
#define MESA_TRACE_SCOPE_FLOW_IF U_TRACE_SCOPE_FLOW_IF
#define MESA_TRACE_FUNC U_TRACE_FUNC
#define MESA_TRACE_FUNC_IF U_TRACE_FUNC_IF
#define MESA_TRACE_FUNC_FLOW U_TRACE_FUNC_FLOW
#define MESA_TRACE_FUNC_FLOW_IF U_TRACE_FUNC_FLOW_IF
#define MESA_TRACE_SET_COUNTER U_TRACE_COUNTER
#define MESA_TRACE_TIMESTAMP_BEGIN U_TRACE_TIMESTAMP_BEGIN
#define MESA_TRACE_TIMESTAMP_END U_TRACE_TIMESTAMP_END

#define util_cpu_trace_init util_perfetto_init

#endif
