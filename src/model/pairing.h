/* Joins the starts and ends of one GPU queue into ranges. Not thread safe.
 *
 * An end closes the innermost open start with its key, so ranges may span batches and end out of
 * stack order. One that ends before it starts has no duration. Events leave at the end of each
 * batch, in the order of their starts. A range that is still open then follows its children, and so
 * do the events that start at the very same time, which wait for it.
 *
 * A start that never ends leaves as an UNMATCHED event with its name, and a label as an instant
 * too.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/event.h"
#include "model/sink.h"

/* With more starts than this open at once, the older half are given up as unmatched. */
#define UT_PAIRING_MAX_OPEN 4096

/* As the key of an end: it closes the innermost start, whatever that is. */
#define UT_PAIRING_ANY_KEY UINT64_MAX

/* In the print formats, the tracepoint that abandons the innermost GPU scope. */
#define UT_ABANDON_SCOPE_NAME "abandon_scope_annotation"

enum ut_point_kind {
    UT_POINT_INSTANT,
    UT_POINT_START,
    UT_POINT_END,
    /* For files, which don't say what was defined: a start whose key has had no end so far. It
     * becomes an instant unless one comes, and until then adds nothing to the depth of others. */
    UT_POINT_START_OR_INSTANT,
};

/* One tracepoint. All that it points to is borrowed for the call. */
struct ut_point {
    enum ut_point_kind kind;
    uint64_t key; /* the same for a start and its end */
    /* What the event is called. An end leaves it empty, unless it renames the range (a label whose
     * text comes with its end). */
    struct ut_name name;
    enum u_trace_role role; /* a range has that of its start, or else of an end that names it */
    bool keeps_name;        /* a start that its end can't rename */
    bool abandons;          /* an end that says that the real end of its start is unknown */
    bool damaged;           /* its arguments could not be read: its event counts as lost */
    uint64_t time_ns;
    uint64_t submission_id; /* a range takes this and the frame from its start */
    uint32_t frame;
    const struct ut_arg *args; /* a range has those of its start, then those of its end */
    uint32_t arg_count;
    const struct ut_schema *schema; /* of `args`, or NULL; it must outlive the pairing */
    const void *origin;             /* the caller's own, for ut_pairing_origin() */
};

struct ut_pairing;

/* Calls only `sink->write`, with RANGE, INSTANT, UNMATCHED and, when memory runs out, LOSS events
 * on `track`. Both must outlive it. A batch that takes more than about `memory_limit` bytes leaves
 * in parts. NULL when memory runs out. */
struct ut_pairing *ut_pairing_create(struct ut_sink *sink, const struct ut_track *track,
                                     size_t memory_limit);

/* Points come in recording order. */
void ut_pairing_add(struct ut_pairing *pairing, const struct ut_point *point);

/* Writes what is finished. */
void ut_pairing_end_batch(struct ut_pairing *pairing);

/* Writes all that it holds, and starts afresh. Starts that are still open count as `open_as`:
 * UT_EVENT_UNMATCHED at the end of a stream, or UT_EVENT_LOSS where their ends were dropped. */
void ut_pairing_finish(struct ut_pairing *pairing, enum ut_event_type open_as);

/* Fills in the key, name and origin of an open start, outermost first; false past the last. The
 * name is valid until the next change. */
bool ut_pairing_open_at(const struct ut_pairing *pairing, size_t index, struct ut_point *start);

/* While the sink is given a RANGE: the origin of its UT_POINT_START or its UT_POINT_END. */
const void *ut_pairing_origin(const struct ut_pairing *pairing, enum ut_point_kind side);

/* Frees it and writes nothing; accepts NULL. */
void ut_pairing_destroy(struct ut_pairing *pairing);
