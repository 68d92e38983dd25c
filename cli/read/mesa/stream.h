/* Turns the tracepoints of a print format into ranges and frames, on one queue for each context. */
#pragma once

#include "read/arg_list.h"
#include "read/format.h"
#include "read/mesa/tracepoints.h"

/* Where a tracepoint was. A change of frame or batch ends the one before, in that context. */
struct ut_mesa_place {
    uint64_t context, batch;
    uint32_t frame;
};

/* Set `job`, and zero the rest. */
struct ut_mesa_stream {
    const struct ut_read_job *job;
    struct ut_arg_list args; /* of the next tracepoint; its reader fills them in */

    struct ut_mesa_tracepoints tracepoints;
    struct ut_point point; /* kept, since clearing one for every row is slow */
    struct ut_map contexts;
    struct ut_mesa_context *last_context;
    uint64_t contexts_added, context_switches;
};

/* Valid until the next call. NULL after refusing the input. */
static inline const struct ut_mesa_tracepoint *ut_mesa_look_up(struct ut_mesa_stream *stream,
                                                               struct ut_text name)
{
    return ut_mesa_tracepoint(&stream->tracepoints, stream->job->input, name);
}

static inline bool ut_mesa_passes_args_on(const struct ut_mesa_stream *stream,
                                          const struct ut_mesa_tracepoint *tracepoint)
{
    return stream->job->wants_args ||
           ((tracepoint->role == U_TRACE_ROLE_PASS || tracepoint->role == U_TRACE_ROLE_DISPATCH) &&
            stream->job->wants_arg);
}

static inline bool ut_mesa_needs_args(const struct ut_mesa_stream *stream,
                                      const struct ut_mesa_tracepoint *tracepoint)
{
    return ut_mesa_passes_args_on(stream, tracepoint) || tracepoint->is_annotation;
}

/* Adds one piece of a list of arguments that was split at its commas: a new argument where it
 * starts with `name=`, and else more of the one before. */
void ut_mesa_add_piece(struct ut_mesa_stream *stream, struct ut_text piece);

/* Passes it on with the stream's `args`, and clears those. */
void ut_mesa_add(struct ut_mesa_stream *stream, const struct ut_mesa_tracepoint *tracepoint,
                 const struct ut_mesa_place *place, uint64_t time_ns);

/* Ends the frame of the context with that number, unless it is empty. */
void ut_mesa_end_frame(struct ut_mesa_stream *stream, uint64_t number);

/* Passes on all that it holds, ends the tracks and frees everything. */
void ut_mesa_stream_fini(struct ut_mesa_stream *stream);
