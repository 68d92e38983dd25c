/* This process's region, from the writers' side. It is never unmapped, since any thread may be
 * inside the inline path at any time. Lock free, except where a call says otherwise. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/text.h"
#include "capture/layout.h"

/* Makes the region, in the shared memory `fd`, or in private memory where that is -1. One thread at
 * a time, once for each process. 0, or a negative errno. */
int ut_buffer_create(int fd, size_t size);

/* NULL before ut_buffer_create(). */
const struct ut_region *ut_buffer(void);

/* In a forked child: the next ut_buffer_create() makes a new region, with the same sites. */
void ut_buffer_forget(void);

/* Chunks that are opened from now on wait for this reader too. */
void ut_buffer_add_local_reader(void);
void ut_buffer_add_recorder(pid_t pid);

/* Whether the chunk was opened for all the present readers. */
bool ut_buffer_is_current(const struct ut_chunk *chunk);

/* An empty chunk that starts with `writer`, or NULL where all are in use. */
struct ut_chunk *ut_buffer_open_chunk(const struct ut_writer_record *writer);

/* Hands a chunk over to its readers. */
void ut_buffer_close_chunk(struct ut_chunk *chunk);

/* An exiting thread leaves its chunk for the next new one, so that short threads waste no memory.
 */
void ut_buffer_park_chunk(struct ut_chunk *chunk);
struct ut_chunk *ut_buffer_adopt_chunk(void);

/* Gives the readers a moment to catch up where half of the chunks are in use. For background
 * threads. */
void ut_buffer_wait_for_readers(void);

/* Returns the id of a new site, or 0 where there is no room. */
uint32_t ut_buffer_add_site(const char *group, struct ut_text name);

/* Counts lost events, and says so once on standard error. */
void ut_buffer_count_dropped(uint64_t count);

/* The local drain sleeps on this word, after storing one of these. Writers set it to AWAKE and wake
 * it. */
enum {
    UT_DRAIN_AWAKE,
    UT_DRAIN_NAPPING /* until there is much */,
    UT_DRAIN_ASLEEP /* until there is any */
};
extern atomic_uint ut_buffer_doorbell;

/* Wakes the local drain if it is at least that deep in sleep. */
void ut_buffer_ring(unsigned depth);
