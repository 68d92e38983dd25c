/* Lets a command keep more of a trace than the analysis does, such as series or timelines. */
#pragma once

#include "analysis/frames.h"
#include "model/span.h"

struct ut_analysis;

/* An observer embeds this, and finds itself with UT_CONTAINER_OF(). Any callback may be NULL. What
 * a callback is given is valid only during the call, except for nodes and processes. */
struct ut_observer {
    /* Called for each BEGIN and RANGE, with all its arguments. The result comes back as the `tag`
     * of its span. */
    uint32_t (*tag)(struct ut_observer *observer, const struct ut_event *event);

    /* Called for each selected span, children first. `frame` is NULL for a span in no frame. */
    void (*span)(struct ut_observer *observer, const struct ut_analysis *analysis,
                 const struct ut_span *span, const struct ut_frame *frame);

    /* Called for each selected frame, timed or not, once no more work can belong to it. */
    void (*frame)(struct ut_observer *observer, const struct ut_frame *frame);
};
