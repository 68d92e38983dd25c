/* Where events go: a file, a daemon, statistics. One thread at a time calls a sink. */
#pragma once

#include <stdint.h>

#include "model/event.h"

/* A thread's BEGIN that has only a name, or an END. Most events of a busy program are these. */
struct ut_plain_edge {
    uint64_t time_ns;
    const struct ut_name *name; /* NULL for an END */
};

/* A sink embeds this, and finds itself with UT_CONTAINER_OF(). */
struct ut_sink {
    /* Never fails: a sink counts what it cannot take, and reports its first failure itself. */
    void (*write)(struct ut_sink *sink, const struct ut_event *event);

    /* Passes on what it holds. 0, or a negative errno. */
    int (*flush)(struct ut_sink *sink);

    /* Flushes and frees the sink. Scopes still open end at `end_ns`, or stay unfinished where that
     * is UT_LEAVE_OPEN. 0, or the first failure as a negative errno. */
    int (*close)(struct ut_sink *sink, uint64_t end_ns);

    /* Says that events arrive faster than they are taken, so that the sink skips work which it can
     * do without. It is repeated while that lasts. May be NULL. */
    void (*note_backlog)(struct ut_sink *sink);

    /* A faster write() for a run of one thread's edges. Returns how many it took from the start,
     * which may be none; the caller gives the next one to write(). May be NULL. */
    size_t (*write_plain_edges)(struct ut_sink *sink, const struct ut_track *thread,
                                const struct ut_plain_edge *edges, size_t count);
};

#define UT_LEAVE_OPEN 0

/* What a sink asks to get. Queues are the GPU's; LOSS goes to everyone; the rest is the CPU's. */
enum ut_domain {
    UT_DOMAIN_CPU = 1 << 0,
    UT_DOMAIN_GPU = 1 << 1,
    UT_DOMAIN_ALL = UT_DOMAIN_CPU | UT_DOMAIN_GPU,
};

/* How a transport whose recordings come and go reaches the drain. Any thread may call these, but
 * not from inside a sink's callback. */
struct ut_sink_host {
    /* From now on the drain calls `sink` with the events of `domains`. 0, or a negative errno. */
    int (*attach)(struct ut_sink *sink, unsigned domains);

    /* Hands every event made so far to the sinks, then flushes them. */
    void (*flush)(void);

    /* Hands every event made so far to the sinks, then forgets this one. The caller closes it. */
    void (*detach)(struct ut_sink *sink);
};
