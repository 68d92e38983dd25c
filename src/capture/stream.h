/* A stream is the flow of events into one sink. It holds what all the regions that feed the sink
 * must share: the ids of names, the indices of tracks, and the conversion of ticks to time. Zero it
 * and set `sink`. Not thread safe. */
#pragma once

#include "base/intern.h"
#include "capture/ticks.h"
#include "model/sink.h"

struct ut_stream {
    struct ut_sink *sink;
    struct ut_intern names;
    /* For regions whose ticks are boot time already, and for those that use the counter. */
    struct ut_tick_map boot_clock, counter_clock;
    enum ut_tick_source counter; /* this machine's; set by ut_stream_sample_clocks() */
    uint32_t *free_indices;
    size_t free_count, free_capacity;
    uint32_t index_count;
    /* Room for the records that are being decoded. Only one region is read at a time. */
    uint64_t chunk_copy[UT_CHUNK_SIZE / sizeof(uint64_t)];
};

static inline void ut_stream_write(const struct ut_stream *stream, const struct ut_event *event)
{
    stream->sink->write(stream->sink, event);
}

/* Call it before the first event is made, and every now and then while events are read. */
void ut_stream_sample_clocks(struct ut_stream *stream);

/* Interns a name that is expected to recur. Once the table is full, returns 0 for a new name. */
uint32_t ut_stream_name_id(struct ut_stream *stream, struct ut_text name);

/* Allocates and frees the `index` of a track. */
uint32_t ut_stream_take_index(struct ut_stream *stream);
void ut_stream_return_index(struct ut_stream *stream, uint32_t index);

/* Leaves the sink open. */
void ut_stream_fini(struct ut_stream *stream);
