/* The memory that is shared with `traced`. Each page that we take holds one chunk. Zeroed means
 * unmapped. Any thread may take and complete pages while it is mapped. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UT_PAGE_SIZE 4096

enum ut_page_chunk_flag {
    UT_PAGE_CHUNK_CONTINUES_PREVIOUS = 1,
    UT_PAGE_CHUNK_CONTINUES_IN_NEXT = 2,
};

struct ut_pages {
    char *memory;
    size_t page_size;
    uint32_t count;
    bool is_private; /* the daemon is on another machine, and chunks go through the socket */
};

struct ut_page_chunk {
    char *payload; /* NULL while it has no page */
    size_t size, capacity;
    uint32_t page;
    uint32_t id; /* counts up for each writer */
    uint16_t writer, packet_count, flags;
};

/* False where the page size or the size of `fd` is none that the protocol allows. */
bool ut_pages_map(struct ut_pages *pages, int fd, uint64_t page_size_kb);

/* Enough pages for every writer to hold one. False when memory runs out. */
bool ut_pages_map_private(struct ut_pages *pages);

void ut_pages_unmap(struct ut_pages *pages);

/* Gives `chunk` the first empty page from `*cursor` on, and moves that past it. False where the
 * daemon still has them all. An eighth of the pages are a reserve. */
bool ut_pages_take(const struct ut_pages *pages, bool may_use_reserve, uint32_t *cursor,
                   struct ut_page_chunk *chunk);

/* Whether another packet, or a part of one, fits. */
bool ut_page_chunk_has_room(const struct ut_page_chunk *chunk);

/* Appends as much of `data` as fits, as one packet or fragment, and returns how much that was. */
size_t ut_page_chunk_append(struct ut_page_chunk *chunk, const char *data, size_t size);

/* Hands the page to the daemon, which must then be told of it, and makes `chunk` its writer's next.
 * Returns the chunk's bytes, header included. */
struct ut_text ut_pages_complete(const struct ut_pages *pages, struct ut_page_chunk *chunk);

/* Frees a private page, as the daemon does with a shared one. */
void ut_pages_release(const struct ut_pages *pages, uint32_t page);
