/* How Mesa's drivers spread one engine's work over the hardware queues of a Perfetto trace.
 * docs/other-formats.md has a table of them. */
#pragma once

#include <stdint.h>

#include <utrace/args.h>

#include "base/text.h"

struct ut_driver_queue {
    /* The hardware queues that give the same name here are one engine, and so one track. Empty for
     * a queue that is a track by itself. It points into the queue's name, or is static. */
    struct ut_text engine;
    bool is_mesas;          /* its stages with high iids are the program's labels */
    bool ends_frames;       /* each of its ranges is a frame */
    enum u_trace_role role; /* of all its ranges, or none where each has its own */
};

struct ut_driver_queue ut_driver_queue_of(struct ut_text name, bool is_indexed);

/* Mesa numbers the stages that it makes for debug labels from here. */
#define UT_FIRST_MESA_LABEL_IID (UINT64_C(1) << 32)
