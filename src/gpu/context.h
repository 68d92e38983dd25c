/* What back ends need of a context, beyond <utrace/gpu.h>. A back end is a driver inside utrace,
 * such as src/vulkan. */
#pragma once

#include <utrace/gpu.h>

#include "base/macros.h"
#include "gpu/config.h"

/* As u_trace_context_init_with(): returns 0, -EINVAL or -ENOMEM. `mesa` is not NULL for a context
 * from Mesa's initialiser. */
int ut_context_init(struct u_trace_context *utctx, struct u_trace_context_params params,
                    const struct ut_mesa_callbacks *mesa);

UT_BEGIN_SHARED

/* Call before the first flush. Does nothing for a context that failed. */
void ut_context_set_options(struct u_trace_context *utctx, struct ut_back_end_options options);

/* Sets UT_IN_TILED_PASS on the event that was appended last. Call it from record_ts, for an event
 * inside a render pass on a GPU that renders in tiles. */
void ut_context_flag_tiled_event(struct u_trace *ut);

/* Does what u_trace_context_fini() does. Returns false if a callback is stuck and may yet return:
 * the caller must then never free anything that its callbacks use. */
bool ut_context_fini(struct u_trace_context *utctx);

UT_END_SHARED
