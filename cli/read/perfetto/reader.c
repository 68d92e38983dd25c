#include "read/perfetto/reader.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>

#include "read/bounds.h"

/* The allocator's header, and a slot in a map that is half full. */
#define ALLOCATION_OVERHEAD 48

bool ut_reader_fail(struct ut_trace_reader *reader, const char *cause)
{
    return ut_input_fail(reader->input, "the packet at byte %" PRIu64 " %s", reader->packet_offset,
                         cause);
}

bool ut_reader_refuse_size(struct ut_trace_reader *reader, const char *verb)
{
    return ut_input_fail(reader->input,
                         "the packet at byte %" PRIu64 " %s than the limit of %zu MiB",
                         reader->packet_offset, verb, ut_reader_packet_limit(reader) / UT_MIB);
}

void *ut_reader_alloc(struct ut_trace_reader *reader, size_t size)
{
    if (reader->state_size + size > UT_LIMIT_STATE && !reader->is_from_utrace) {
        ut_reader_fail(reader, "takes sequences, tracks and names past the limit of 96 MiB");
        return NULL;
    }
    void *memory = calloc(1, size);
    if (memory)
        reader->state_size += malloc_usable_size(memory) + ALLOCATION_OVERHEAD;
    else
        ut_input_out_of_memory(reader->input);
    return memory;
}

void ut_reader_free(struct ut_trace_reader *reader, void *memory)
{
    if (memory)
        reader->state_size -= malloc_usable_size(memory) + ALLOCATION_OVERHEAD;
    free(memory);
}

void *ut_reader_alloc_in(struct ut_trace_reader *reader, struct ut_map *map, uint64_t key,
                         size_t size)
{
    void *old = ut_map_get(map, key);
    void *memory = ut_reader_alloc(reader, size);
    if (!memory)
        return NULL;
    if (!ut_map_put(map, key, memory)) {
        ut_reader_free(reader, memory);
        ut_input_out_of_memory(reader->input);
        return NULL;
    }
    ut_reader_free(reader, old);
    return memory;
}

void ut_reader_free_map(struct ut_trace_reader *reader, struct ut_map *map)
{
    for (size_t i = 0; i < map->capacity; i++)
        ut_reader_free(reader, map->slots[i].value);
    ut_map_fini(map);
    *map = (struct ut_map){0};
}
