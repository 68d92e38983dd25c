/* Follows yajl's tokens through a document in Chrome's JSON format, and passes on each event. */
#pragma once

#include <yajl/yajl_parse.h>

#include "read/bounds.h"
#include "read/chrome/events.h"

/* The callbacks' context. Set `events` and zero the rest. */
struct ut_chrome_tokens {
    struct ut_chrome_events *events;
    yajl_handle parser;
    uint64_t chunk_offset; /* where in the file the parser's current input starts */

    uint64_t token_count;
    uint64_t resume_offset; /* the end of the last event, or of the bracket before the first */
    uint64_t event_offset;
    unsigned depth;
    unsigned array_depth; /* of the array of events; 0 outside it */
    bool found_events;

    /* What the next value is, and what the object that an event holds is. */
    int key, part;
    struct ut_chrome_fields fields;

    /* An object among the arguments gives each of its values a name with dots. An array, with all
     * that it holds, becomes one text. */
    struct ut_bytes arg_name;
    size_t prefix_sizes[UT_LIMIT_CHROME_DEPTH + 1];
    unsigned list_depth; /* of the outermost such array; 0 outside it */
    bool needs_comma;
};

extern const yajl_callbacks ut_chrome_callbacks;

static inline bool ut_chrome_is_between_events(const struct ut_chrome_tokens *tokens)
{
    return tokens->array_depth && tokens->depth == tokens->array_depth;
}

void ut_chrome_tokens_fini(struct ut_chrome_tokens *tokens);
