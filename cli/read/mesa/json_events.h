/* Takes the tracepoints out of a JSON document, as yajl parses it. */
#pragma once

#include <yajl/yajl_parse.h>

#include "read/lines.h"
#include "read/mesa/stream.h"

enum ut_json_key {
    UT_JSON_OTHER,
    UT_JSON_FRAME,
    UT_JSON_CONTEXT,
    UT_JSON_BATCHES,
    UT_JSON_EVENTS,
    UT_JSON_EVENT,
    UT_JSON_TIME,
    UT_JSON_PARAMS,
};

/* Set `lines` and `stream.job`, and zero the rest. */
struct ut_json_events {
    struct ut_lines *lines; /* for refusals */
    struct ut_mesa_stream stream;
    unsigned depth;
    uint64_t token_count;

    struct ut_mesa_place place;
    enum ut_json_key key;
    unsigned batches_depth, event_depth, params_depth; /* 0 outside of them */
    bool frame_has_ended, has_time, has_name;
    struct ut_mesa_tracepoint tracepoint;
    uint64_t time_ns;
};

/* Their context is a struct ut_json_events. They stop the parser at the end of the document, and
 * after refusing the input. */
extern const yajl_callbacks ut_json_callbacks;

/* Forgets the event and the place in the document, before a new parser starts. */
void ut_json_events_restart(struct ut_json_events *events);
