/* Feeds sysprof's collector from a thread of its own, at a pace that sysprof keeps up with.
 *
 * The collector has a small ring for each thread that calls it, gets that ring with blocking calls,
 * and silently drops what does not fit. None of this may reach the drain or the program. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

enum ut_sysprof_kind {
    UT_SYSPROF_MARK,
    UT_SYSPROF_COUNTER,
};

struct ut_sysprof_item {
    enum ut_sysprof_kind kind;
    int64_t time_ns, duration_ns; /* of a mark, on the monotonic clock */
    double value;                 /* of a counter */
    bool is_urgent;               /* may use the queue's reserve, to report dropped events */
};

struct ut_sysprof_feeder;

/* NULL where memory or a thread cannot be had. */
struct ut_sysprof_feeder *ut_sysprof_feeder_create(void);

/* Queues a copy, and never waits for sysprof. `texts` holds three terminated strings: the group,
 * the name, and a mark's message or a counter's description. False where the queue is full. */
bool ut_sysprof_feeder_push(struct ut_sysprof_feeder *feeder, const struct ut_sysprof_item *item,
                            struct ut_text texts);

/* Waits for the queue to empty, then frees the feeder. 0, or -ETIMEDOUT where sysprof never
 * answered. */
int ut_sysprof_feeder_destroy(struct ut_sysprof_feeder *feeder);
