/* Turns a packet's timestamp into boot time, by the clock snapshots seen so far. */
#pragma once

#include "read/perfetto/reader.h"

void ut_read_clock_snapshot(struct ut_trace_reader *reader, struct ut_read_sequence *sequence,
                            struct ut_text snapshot);

/* Also advances an incremental clock, so every timestamp passes here once. A clock that no snapshot
 * ties to boot time keeps its own time. */
uint64_t ut_read_boot_time(struct ut_trace_reader *reader, struct ut_read_sequence *sequence,
                           uint32_t clock_id, uint64_t timestamp);

/* The value of the sequence's default clock, where its timestamps are just nanoseconds to add to
 * that boot time, as on utrace's threads. Else NULL. Valid until the next snapshot. */
uint64_t *ut_read_plain_clock(struct ut_read_sequence *sequence);

void ut_read_clocks_fini(struct ut_trace_reader *reader, struct ut_read_clocks *clocks);
