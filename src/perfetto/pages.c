#include "perfetto/pages.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "perfetto/encode.h"

enum {
    PAGE_HEADER_SIZE = 8,
    MAX_PAGE_KB = 64,
    MAX_MEMORY_SIZE = 32 << 20,
    MAX_WRITERS = 1023,
    RESERVE_SHARE = 8,
    LAYOUT_SHIFT = 28,
    FIRST_CHUNK_BEING_WRITTEN = 1,
    FIRST_CHUNK_COMPLETE = 3,
    PACKET_COUNT_BITS = 10,
    MAX_LENGTH_SIZE = 3,
};

struct chunk_header {
    uint32_t id;
    uint16_t writer, packets;
};

/* How many chunks a page has in each layout, from layout 1. */
static const uint8_t chunks_in_layout[] = {1, 2, 4, 7, 14};

static bool map(struct ut_pages *pages, int fd, size_t page_size, uint32_t count)
{
    int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    void *memory = mmap(NULL, count * page_size, PROT_READ | PROT_WRITE, flags, fd, 0);
    if (memory == MAP_FAILED)
        return false;
    /* A forked child does not inherit the mapping, so it has nothing to unmap. */
    madvise(memory, count * page_size, MADV_DONTFORK);
    *pages = (struct ut_pages){memory, page_size, count, .is_private = fd < 0};
    return true;
}

bool ut_pages_map(struct ut_pages *pages, int fd, uint64_t page_size_kb)
{
    struct stat status;
    size_t page_size = (size_t)page_size_kb << 10;
    if (!page_size_kb || page_size_kb > MAX_PAGE_KB || page_size % UT_PAGE_SIZE ||
        fstat(fd, &status) != 0 || status.st_size < (off_t)page_size ||
        status.st_size > MAX_MEMORY_SIZE)
        return false;
    return map(pages, fd, page_size, (uint32_t)((size_t)status.st_size / page_size));
}

bool ut_pages_map_private(struct ut_pages *pages)
{
    return map(pages, -1, UT_PAGE_SIZE, MAX_WRITERS);
}

void ut_pages_unmap(struct ut_pages *pages)
{
    if (pages->memory)
        munmap(pages->memory, pages->count * pages->page_size);
    *pages = (struct ut_pages){0};
}

static atomic_uint *page_state(const struct ut_pages *pages, uint32_t page)
{
    return (atomic_uint *)(void *)(pages->memory + page * pages->page_size);
}

static size_t payload_capacity(const struct ut_pages *pages, unsigned layout)
{
    size_t chunk_size = (pages->page_size - PAGE_HEADER_SIZE) / chunks_in_layout[layout - 1];
    return chunk_size / 4 * 4 - sizeof(struct chunk_header);
}

bool ut_pages_take(const struct ut_pages *pages, bool may_use_reserve, uint32_t *cursor,
                   struct ut_page_chunk *chunk)
{
    uint32_t count = may_use_reserve ? pages->count : pages->count - pages->count / RESERVE_SHARE;
    for (uint32_t tried = 0; tried < count; tried++) {
        uint32_t page = *cursor;
        *cursor = page + 1 < count ? page + 1 : 0;
        unsigned free_state = 0;
        /* Acquire: the daemon has finished reading a page that it has marked as free. */
        if (atomic_compare_exchange_strong_explicit(page_state(pages, page), &free_state,
                                                    1u << LAYOUT_SHIFT | FIRST_CHUNK_BEING_WRITTEN,
                                                    memory_order_acquire, memory_order_relaxed)) {
            chunk->page = page;
            chunk->payload = pages->memory + page * pages->page_size + PAGE_HEADER_SIZE +
                             sizeof(struct chunk_header);
            chunk->capacity = payload_capacity(pages, 1);
            return true;
        }
    }
    return false;
}

bool ut_page_chunk_has_room(const struct ut_page_chunk *chunk)
{
    return chunk->size + MAX_LENGTH_SIZE < chunk->capacity &&
           chunk->packet_count < (1 << PACKET_COUNT_BITS) - 1;
}

size_t ut_page_chunk_append(struct ut_page_chunk *chunk, const char *data, size_t size)
{
    size = UT_MIN(size, chunk->capacity - chunk->size - MAX_LENGTH_SIZE);
    char *at = ut_pb_store_varint(chunk->payload + chunk->size, size);
    memcpy(at, data, size);
    chunk->size = (size_t)(at - chunk->payload) + size;
    chunk->packet_count++;
    return size;
}

struct ut_text ut_pages_complete(const struct ut_pages *pages, struct ut_page_chunk *chunk)
{
    struct chunk_header header = {
        chunk->id, chunk->writer,
        (uint16_t)(chunk->packet_count | chunk->flags << PACKET_COUNT_BITS)};
    memcpy(chunk->payload - sizeof(header), &header, sizeof(header));

    /* The daemon stores whole chunks, so we choose the smallest. A page's first chunk starts at the
     * same place in every layout. */
    unsigned layout = UT_COUNT(chunks_in_layout);
    while (payload_capacity(pages, layout) < chunk->size)
        layout--;
    /* Release: the daemon reads the chunk once it sees it complete. */
    atomic_store_explicit(page_state(pages, chunk->page),
                          layout << LAYOUT_SHIFT | FIRST_CHUNK_COMPLETE, memory_order_release);
    struct ut_text bytes = {chunk->payload - sizeof(header),
                            sizeof(header) + payload_capacity(pages, layout)};
    *chunk = (struct ut_page_chunk){.id = chunk->id + 1, .writer = chunk->writer};
    return bytes;
}

void ut_pages_release(const struct ut_pages *pages, uint32_t page)
{
    /* Release: we have finished reading it. */
    atomic_store_explicit(page_state(pages, page), 0, memory_order_release);
}
