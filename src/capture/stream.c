#include "capture/stream.h"

#include <stdlib.h>

#include "base/bytes.h"

enum {
    MAX_NAME_MEMORY = 8 << 20
};

void ut_stream_sample_clocks(struct ut_stream *stream)
{
    if (stream->boot_clock.count == 0)
        stream->counter = ut_ticks_detect();
    ut_tick_map_sample(&stream->counter_clock, stream->counter);
    ut_tick_map_sample(&stream->boot_clock, UT_TICKS_BOOT_NS);
}

uint32_t ut_stream_name_id(struct ut_stream *stream, struct ut_text name)
{
    return stream->names.memory < MAX_NAME_MEMORY ? ut_intern_add(&stream->names, name)
                                                  : ut_intern_find(&stream->names, name);
}

uint32_t ut_stream_take_index(struct ut_stream *stream)
{
    return stream->free_count ? stream->free_indices[--stream->free_count] : stream->index_count++;
}

void ut_stream_return_index(struct ut_stream *stream, uint32_t index)
{
    if (UT_ARRAY_RESERVE(stream->free_indices, stream->free_capacity, stream->free_count + 1))
        stream->free_indices[stream->free_count++] = index;
}

void ut_stream_fini(struct ut_stream *stream)
{
    ut_intern_fini(&stream->names);
    free(stream->free_indices);
}
