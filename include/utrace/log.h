/* Lets a host take utrace's messages off standard error. See docs/guarantees.md. */
#ifndef UTRACE_LOG_H
#define UTRACE_LOG_H

#include <utrace/api.h>

U_TRACE_BEGIN_DECLS

/* `message` is borrowed for the call. It has no "utrace: " before it and no line feed at its end,
 * though it may have several lines.
 *
 * It is called on any thread, utrace's own included, and on several at once. utrace may be holding
 * its locks, so of utrace it may use only the macros of <utrace/cpu.h>. It should return soon. */
typedef void (*u_trace_log_callback)(void *data, const char *message);

/* Sends all later messages to `callback`, or to standard error again where that is NULL. When it
 * returns, the earlier callback is no longer running, so its `data` may be freed. Set it before any
 * other use of utrace to get the messages about the environment variables too. It serves the layer
 * as well, unless the program links utrace statically. Any thread, but not from the callback. */
U_TRACE_API void u_trace_set_log_callback(u_trace_log_callback callback, void *data);

U_TRACE_END_DECLS

#endif
