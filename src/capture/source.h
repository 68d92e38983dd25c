/* One reader of one region: the drain, both in the program and in the recorder. The region may
 * belong to a process that is dead, or that scribbles over it. Not thread safe. */
#pragma once

#include "base/clock.h"
#include "capture/layout.h"
#include "capture/stream.h"

/* How a reader paces itself. Short naps keep a busy program on few, warm chunks. */
#define UT_BUSY_BYTES ((size_t)8 * UT_CHUNK_SIZE)
#define UT_BUSY_NAP_NS UT_NS_PER_MS
#define UT_FLUSH_PERIOD_NS (100 * UT_NS_PER_MS)

struct ut_source;

/* `reader` is its UT_READER_ bit, and `pid` the writer as /proc knows it. Borrows the mapping and
 * `stream`. Says why and returns NULL where it cannot read the region. */
struct ut_source *ut_source_create(const struct ut_region *region, unsigned reader, int pid,
                                   struct ut_stream *stream);

/* Writes the events that were there when it began, and frees their chunks. Returns how many bytes
 * it read, and at least 1 if it wrote anything. */
size_t ut_source_drain(struct ut_source *source);

/* Tells it that the process has another copy of the library too. A copy of release 0.1 counts its
 * submissions from 1 regardless, so from now on its ids are moved out of the others' way. */
void ut_source_note_other_copy(struct ut_source *source);

/* Looks up the names of all threads that are still there. */
void ut_source_refresh_names(struct ut_source *source);

/* Ends its tracks, which leaves open scopes unfinished. Accepts NULL. */
void ut_source_destroy(struct ut_source *source);
