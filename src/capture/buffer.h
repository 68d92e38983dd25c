/* The buffer is this process's own region (see layout.h), as its writers see it. It is never
 * unmapped, because any thread may be inside the inline path at any time. All calls are lock free,
 * except where one says otherwise. */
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

/* In a forked child: stops using the parent's region. The next ut_buffer_create() makes a new one
 * and copies the sites into it, since the program's call sites keep their ids. */
void ut_buffer_after_fork(void);

/* Adds a reader. A chunk that is opened from now on is freed only after this reader has read it
 * too. */
void ut_buffer_add_local_reader(void);
void ut_buffer_add_recorder(pid_t pid);

/* False if a reader has been added or removed since the chunk was opened. Its thread must then open
 * another, or a new reader would not see its records. */
bool ut_buffer_is_current(const struct ut_chunk *chunk);

/* An empty chunk that starts with `writer`, or NULL where all are in use. */
struct ut_chunk *ut_buffer_open_chunk(const struct ut_thread_record *writer);

/* Marks a chunk as complete. It becomes free once every reader has read it. */
void ut_buffer_close_chunk(struct ut_chunk *chunk);

/* An exiting thread leaves its partly used chunk as a spare, and a new thread takes a spare, or
 * gets NULL. So short-lived threads do not use up a chunk each. */
void ut_buffer_put_spare_chunk(struct ut_chunk *chunk);
struct ut_chunk *ut_buffer_take_spare_chunk(void);

/* If at least half of the chunks are in use, waits up to 200 ms for the readers to free one. For
 * GPU events only: a CPU event never waits. */
void ut_buffer_wait_for_readers(void);

/* Returns the id of a new site, or 0 where there is no room. */
uint32_t ut_buffer_add_site(const char *group, struct ut_text name);

/* The same for `size` zeroed bytes that the caller fills in, a multiple of UT_SITE_ALIGN. */
uint32_t ut_buffer_reserve_site(uint32_t size);

/* Counts lost events, and says so once on standard error. */
void ut_buffer_count_dropped(uint64_t count);

/* What the drain thread in this process is doing. */
enum ut_drain_state {
    UT_DRAIN_RUNNING,
    UT_DRAIN_POLLING, /* it waits with a short timeout; wake it only if the buffer is filling up */
    UT_DRAIN_IDLE,    /* it waits with no timeout; wake it for any event */
};

/* A futex. The drain stores its state here before it waits, and writers reset it to RUNNING. */
extern atomic_uint ut_buffer_drain_state;

/* Wakes the drain if its state is `at_least` or a later one. */
void ut_buffer_wake_drain(enum ut_drain_state at_least);
