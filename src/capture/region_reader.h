/* Reads one region, chunk by chunk, and has the decoder turn the records into events. Both the
 * drain and the recorder use it. The region may belong to a process that has died, or that
 * overwrites it by mistake. Not thread safe. */
#pragma once

#include "base/clock.h"
#include "capture/layout.h"
#include "capture/stream.h"

/* After a pass that read UT_BUSY_BYTES or more, a reader polls again this soon. A busy program then
 * reuses a few chunks, which stay in the cache. */
#define UT_BUSY_BYTES ((size_t)8 * UT_CHUNK_SIZE)
#define UT_BUSY_POLL_PERIOD_NS UT_NS_PER_MS
#define UT_FLUSH_PERIOD_NS (100 * UT_NS_PER_MS)

struct ut_region_reader;

/* `reader_bit` is its UT_READER_ bit, and `pid` the writer as /proc knows it. Borrows the mapping
 * and `stream`. Says why and returns NULL where it cannot read the region. */
struct ut_region_reader *ut_region_reader_create(const struct ut_region *region,
                                                 unsigned reader_bit, int pid,
                                                 struct ut_stream *stream);

/* Writes the events that were there when it began, and frees their chunks. Returns how many bytes
 * it read, and at least 1 if it wrote anything. */
size_t ut_region_reader_read(struct ut_region_reader *reader);

/* Tells it that the process has another copy of the library too. Release 0.1 always numbers
 * submissions from 1, so from now on an offset is added to the ids of such a region. */
void ut_region_reader_note_other_copy(struct ut_region_reader *reader);

/* Looks up the names of all threads that are still there. */
void ut_region_reader_refresh_names(struct ut_region_reader *reader);

/* Ends its tracks, which leaves open scopes unfinished. Accepts NULL. */
void ut_region_reader_destroy(struct ut_region_reader *reader);
