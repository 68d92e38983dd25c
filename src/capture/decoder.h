/* Turns the records of one region into events. It validates every record, because the program may
 * have overwritten them. Not thread safe.
 *
 * A record on a thread's own stack is decoded at once. That of a fiber or a coroutine is deferred
 * (deferred.h) until the pass over all chunks has ended. */
#pragma once

#include "capture/description.h"
#include "capture/scopes.h"

struct ut_decoder {
    struct ut_tick_map *clock;
    struct ut_tracks tracks;
    struct ut_description_reader descriptions;
    struct ut_scopes scopes;
    struct ut_deferred deferred;
    uint64_t drops_seen, last_drop_ns; /* the program's count, and when it was seen to change */
    uint32_t submission_offset;        /* added to every submission id */
    uint64_t lost; /* events that it had to drop; the caller reports and resets it */
};

/* Borrows all three until ut_decoder_fini(). */
void ut_decoder_init(struct ut_decoder *decoder, const struct ut_region *region,
                     struct ut_stream *stream, struct ut_tick_map *clock);

/* Decodes `records`, which is 8-byte aligned and which nobody changes meanwhile. `writer` is who
 * wrote the records before these in their chunk, and is kept up to date. False at a damaged record.
 */
bool ut_decoder_run(struct ut_decoder *decoder, struct ut_text records,
                    struct ut_thread_record *writer);

/* Ends a pass over the region, which began at the stamp `pass_start`: decodes the deferred records
 * from before then. Returns how many there were. */
size_t ut_decoder_end_pass(struct ut_decoder *decoder, uint64_t pass_start);

/* Decodes what is still deferred, and ends all tracks. */
void ut_decoder_fini(struct ut_decoder *decoder);
