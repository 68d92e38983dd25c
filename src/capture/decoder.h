/* Turns the records of one region into events. It validates every record, because the program may
 * have overwritten them. Not thread safe. */
#pragma once

#include "capture/event_record.h"
#include "capture/tracks.h"

struct ut_decoder {
    const struct ut_region *region;
    struct ut_tick_map *clock;
    struct ut_tracks tracks;
    struct ut_site **sites; /* by id, as they are met */
    size_t site_capacity, site_memory;
    struct ut_bytes formatted;
    struct ut_loaded_event loaded;
    uint32_t submission_offset; /* added to every submission id */
    uint64_t lost;              /* events that it had no memory for; the caller takes them */
};

/* Borrows all three until ut_decoder_fini(). */
void ut_decoder_init(struct ut_decoder *decoder, const struct ut_region *region,
                     struct ut_stream *stream, struct ut_tick_map *clock);

/* Writes the events of `records`, which is 8-byte aligned and which nobody changes meanwhile.
 * `writer` is who wrote the records before these in their chunk, and is kept up to date. False at a
 * damaged record. */
bool ut_decoder_run(struct ut_decoder *decoder, struct ut_text records,
                    struct ut_writer_record *writer);

/* Ends all tracks. */
void ut_decoder_fini(struct ut_decoder *decoder);
