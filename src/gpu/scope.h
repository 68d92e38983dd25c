/* GPU ranges that a macro makes with no definition file, for any API. Each use of the macro gets a
 * tracepoint of its own, when it first runs. Threading is as for u_trace_append(). */
#pragma once

#include <utrace/cpu.h>
#include <utrace/gpu.h>

#include "base/macros.h"
#include "cpu/scope_call.h"

extern const struct u_tracepoint ut_gpu_scope_abandon_tracepoint;

UT_BEGIN_SHARED

/* Copies the call's arguments. A constant format is expanded later, on the worker. It keeps the
 * tracepoint in `call->gpu_site`, and consumes `call->format_args`. */
void ut_gpu_scope_begin(struct u_trace *ut, void *cs, const struct ut_scope_call *call);

/* Ends the innermost one. */
void ut_gpu_scope_end(struct u_trace *ut, void *cs);

/* Closes the innermost one, whose own end has not come. It gets no time and counts as unmatched. */
void ut_gpu_scope_abandon(struct u_trace *ut, void *cs);

UT_END_SHARED
