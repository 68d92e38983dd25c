/* Puts track events in the order of their times, as Perfetto's trace processor does.
 *
 * utrace writes each thread in order, and its named tracks nearly so: a short delay sorts those.
 * Other writers promise no order, so from their first slice on, all waits for the end of the file.
 */
#pragma once

#include "read/perfetto/tracks.h"

/* Takes the reader's event, which is on one of utrace's named tracks. */
void ut_read_delay_event(struct ut_trace_reader *reader, struct ut_read_track *track,
                         enum ut_event_type type);

/* Passes on the delayed events that have waited long enough, or with `is_last` all of them. */
void ut_read_release_delayed(struct ut_trace_reader *reader, bool is_last);

/* Call it after each packet. */
static inline void ut_read_count_packet(struct ut_trace_reader *reader)
{
    if (UT_UNLIKELY(reader->delayed.heap.count)) {
        reader->delayed.position++;
        ut_read_release_delayed(reader, false);
    }
}

/* Where another writer's slices go. From the first call on, the reader's sink leads there too. */
struct ut_slices *ut_read_slices(struct ut_trace_reader *reader);

/* Passes on all that still waits, and restores the reader's sink. */
void ut_read_ordering_fini(struct ut_trace_reader *reader);
