/* Mesa's names for the calls of <utrace/cpu.h> and <utrace/capture.h>. */
#ifndef UTRACE_MESA_U_PERFETTO_API_H
#define UTRACE_MESA_U_PERFETTO_API_H

#include <time.h>

#include <utrace/capture.h>

#include "u_group.h"
#include "u_tree.h"

/* A clockid_t, which strict C does not declare. */
typedef int perfetto_clock_id;

/* Mesa calls util_perfetto_init() in every process. So inside Mesa it connects to the daemon only
 * with -Dperfetto=true, where it also starts the SDK for the drivers' own data sources. */
#if defined(U_TRACE_DISABLE) || (U_TRACE_IN_MESA_ && !defined(HAVE_PERFETTO))
#define util_perfetto_init() ((void)0)
#elif U_TRACE_IN_MESA_
U_TRACE_BEGIN_DECLS
/* In the u_perfetto.cc that utrace-use-in-mesa writes. Thread safe, and may be repeated. */
void util_perfetto_init(void);
U_TRACE_END_DECLS
#else
#define util_perfetto_init u_trace_capture_connect
#endif

#ifdef U_TRACE_DISABLE
#define util_perfetto_thread_flush() ((void)0)
#else
#define util_perfetto_thread_flush() ((void)u_trace_capture_flush())
#endif

#define util_perfetto_is_tracing_enabled u_trace_cpu_enabled
#define util_perfetto_next_id u_trace_next_id
#define util_perfetto_new_track u_trace_new_track
#define util_perfetto_trace_begin u_trace_begin
#define util_perfetto_trace_end u_trace_end
#define util_perfetto_counter_set u_trace_counter_set
#define util_perfetto_trace_begin_flow u_trace_begin_flow
#define util_perfetto_trace_full_begin u_trace_track_begin
#define util_perfetto_trace_full_end U_TRACE_TIMESTAMP_END

/* utrace always writes boot time, and converts other clocks itself. */
#define util_perfetto_set_default_clock(clock) ((void)(clock))

#endif
