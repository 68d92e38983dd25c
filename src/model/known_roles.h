/* Roles for events that state none: those of format 1, of Mesa's drivers, and of definition files
 * without `role=`. This is the only place where a name decides a role. */
#pragma once

#include <utrace/args.h>

#include "base/text.h"

/* Each gives U_TRACE_ROLE_NONE for a name that it does not know. */
enum u_trace_role ut_known_scope_role(struct ut_text name);
enum u_trace_role ut_known_range_role(struct ut_text name);

/* For a range that ut_known_range_role() does not know, in a trace that a driver wrote. */
enum u_trace_role ut_known_driver_role(struct ut_text name);

/* For a start or an end, such as "intel_begin_draw" of the range "draw". */
enum u_trace_role ut_known_tracepoint_role(struct ut_text tracepoint, struct ut_text range);
