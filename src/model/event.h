/* The one event model. The drain and the file readers produce it; every sink consumes it.
 *
 * A stream is all the events that one producer hands to a sink. An event, and all that it points
 * to, is borrowed for the call that passes it. Tracks interleave in any order. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"
#include "model/schema.h"

#define UT_NO_FRAME UINT32_MAX

enum ut_track_kind {
    UT_TRACK_THREAD,  /* BEGIN, ARGS, END, INSTANT and FRAME, in time order */
    UT_TRACK_NAMED,   /* BEGIN and END at times that the program gave, or a fiber's scopes */
    UT_TRACK_COUNTER, /* COUNTER */
    UT_TRACK_QUEUE,   /* a GPU context: RANGE, INSTANT, FRAME and HANG */
    UT_TRACK_PROCESS, /* nothing of its own but LOSS */
};

/* Who made a queue's ranges. The values are those of enum u_trace_level. */
enum ut_track_level {
    UT_LEVEL_PROGRAM,
    UT_LEVEL_INTERPOSER,
    UT_LEVEL_DRIVER,
    UT_LEVEL_COUNT,
};

/* What a reader of a queue's times must know. A note may appear at any event, and then stays. */
enum ut_queue_note {
    UT_NOTE_WRONG_PERIOD = 1 << 0, /* its durations were rescaled, or may be wrong */
    UT_NOTE_SERIALIZED = 1 << 1,   /* the GPU was drained between ranges */
    UT_NOTE_TILED = 1 << 2,        /* ranges inside render passes were left out */
    UT_NOTE_TRANSLATED = 1 << 3,   /* it runs the work of another traced API, as Zink does */
};

struct ut_track {
    /* Small and dense, so that a sink keeps its state for tracks in an array. Reused after
     * TRACK_END. */
    uint32_t index;
    enum ut_track_kind kind;
    /* Unique across processes. Two copies of the library in a process give its threads the same
     * uuid, under different indices. */
    uint64_t uuid, process_uuid;
    int32_t pid, tid; /* tid is for threads */
    struct ut_text name, process_name;
    enum ut_track_level level;
    bool clock_estimated; /* a queue's durations are exact, but their place in time is not */
    uint8_t notes;        /* a set of ut_queue_note */
    bool is_async; /* another writer's track of operations, which may span waits on any thread */
    bool holds_totals; /* its scopes are sums of those on other tracks, and no work of their own */
};

struct ut_name {
    struct ut_text text;
    /* Small and dense, and stands for this text in the whole stream. 0 for a name that may never
     * come again, which a sink should not remember without a bound. */
    uint32_t id;
};

enum ut_event_type {
    /* Uses name, format, role, flow_id, submission_id and args. One with no END is unfinished. */
    UT_EVENT_BEGIN,
    /* Ends the track's innermost BEGIN. A sink that joined inside a scope gets an END alone. */
    UT_EVENT_END,
    /* Uses what BEGIN does; on a queue, what RANGE does. */
    UT_EVENT_INSTANT,
    /* Finished GPU work, from time_ns. Uses name, role, duration_ns, depth, frame, submission_id
     * and args. Parents come before their children, except that a range which outlasts its batch,
     * or comes from another writer's file, may follow them. Siblings may overlap. */
    UT_EVENT_RANGE,
    /* Uses value; the track bears the counter's name. */
    UT_EVENT_COUNTER,
    /* A frame ends at time_ns: on a thread when it presents, on a queue with its last work. Uses
     * frame. */
    UT_EVENT_FRAME,
    /* `count` events were dropped before time_ns; a scope or a range counts as one. Any track. See
     * also ut_is_missing_process(). */
    UT_EVENT_LOSS,
    /* `count` starts or ends had no partner. Any track. `name` is theirs, or else empty. */
    UT_EVENT_UNMATCHED,
    /* Work that does not finish, or a lost device. The name says which; args say where. */
    UT_EVENT_HANG,
    /* The track's name or process name has changed. A track needs none before its first event. */
    UT_EVENT_TRACK_RENAMED,
    /* Nothing more comes on this track: sinks free what they keep for it. */
    UT_EVENT_TRACK_END,
    /* Adds args, such as results, to the innermost open BEGIN of a thread or a fiber. Uses nothing
     * else. */
    UT_EVENT_ARGS,
};

/* Fields that a type does not use hold anything. */
struct ut_event {
    enum ut_event_type type;
    const struct ut_track *track;
    uint64_t time_ns; /* boot time; from a Mesa print format, the GPU's own */
    struct ut_name name;
    struct ut_name format; /* what `name` was formatted from; empty for a plain name */
    const char *group;     /* of a thread's BEGIN or INSTANT: its project's name; NULL for ours */
    uint64_t duration_ns;
    uint64_t flow_id;       /* links scopes; unique across processes; 0 for none */
    uint64_t submission_id; /* links a submit to its GPU work; 0 for none */
    uint64_t count;
    double value;
    uint32_t depth; /* how many ranges were open around it when it was recorded, or UT_NO_DEPTH */
    uint32_t frame; /* or UT_NO_FRAME */
    const struct ut_arg *args;
    uint32_t arg_count;
    enum u_trace_role role;
    /* Lets a sink skip work that it has done before. Where a BEGIN, INSTANT or RANGE has one, its
     * args have the schema's names, types and units. Whoever changes those sets it to NULL. */
    const struct ut_schema *schema;
};

#define UT_NO_DEPTH UINT32_MAX

/* A LOSS without a count on a process's track says that the process could not be recorded at all.
 * Nobody knows how many events it had. */
static inline bool ut_is_missing_process(const struct ut_event *event)
{
    return event->type == UT_EVENT_LOSS && event->track->kind == UT_TRACK_PROCESS && !event->count;
}
