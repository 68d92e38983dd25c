/* Starts and stops captures of CPU and GPU events from code. See docs/cpu.md.
 *
 * Any thread may call these, also inside a scope, but not from a signal handler or a driver
 * callback. They keep errno. A result is 0, or a negative errno after a message on standard error.
 */
#ifndef UTRACE_CAPTURE_H
#define UTRACE_CAPTURE_H

#include <utrace/api.h>

U_TRACE_BEGIN_DECLS

/* Records into a Perfetto file, as UTRACE_PFTRACE does, until u_trace_capture_stop() or exit.
 * `path` is copied; %p is the process id and .gz compresses. -EBUSY while a file is being recorded
 * already. */
U_TRACE_API int u_trace_capture_start(const char *path);

/* Returns once every CPU event so far, and every GPU batch that has retired, is in the file. Not
 * needed for a whole trace: that happens by itself several times a second, and at exit. It does
 * not wait for `utrace record`, which gets those events even if the program dies. */
U_TRACE_API int u_trace_capture_flush(void);

/* Ends the file that u_trace_capture_start() or UTRACE_PFTRACE began, if there is one. Scopes that
 * are still open end here. Returns the first failure to write it. */
U_TRACE_API int u_trace_capture_stop(void);

/* Connects to Perfetto's daemon in the background, as UTRACE=perfetto does. Never waits; may be
 * repeated. */
U_TRACE_API void u_trace_capture_connect(void);

/* Under `utrace record --last`, has the recorder write out what it holds. Otherwise does nothing.
 * Never waits. */
U_TRACE_API void u_trace_capture_snapshot(void);

U_TRACE_END_DECLS

#endif
