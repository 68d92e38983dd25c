/* Mesa's names for the calls of <utrace/cpu.h> and <utrace/capture.h>. */
#ifndef UTRACE_MESA_U_PERFETTO_H
#define UTRACE_MESA_U_PERFETTO_H

#include <time.h>

#include <utrace/capture.h>

#include "u_group.h"

#ifdef U_TRACE_DISABLE
#define util_perfetto_init() ((void)0)
#define util_perfetto_thread_flush() ((void)0)
#else
#define util_perfetto_init u_trace_capture_connect
#define util_perfetto_thread_flush() ((void)u_trace_capture_flush())
#endif

#define util_perfetto_is_tracing_enabled u_trace_cpu_enabled
#define util_perfetto_next_id u_trace_next_id
#define util_perfetto_new_track u_trace_new_track
#define util_perfetto_trace_begin u_trace_begin
#define util_perfetto_trace_end u_trace_end
#define util_perfetto_counter_set u_trace_counter_set

#endif
