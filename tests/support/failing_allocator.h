/* Makes allocations fail, in a test program that compiles failing_allocator.c in or preloads it.
 *
 * A program calls fail_allocations(), or a test sets these variables:
 *
 *     FAIL_WHAT   "N" for the Nth allocation, "N+" for it and all later ones, or "threads"
 *     FAIL_IN     the start of the name of the file whose calls fail; the program by default
 *     FAIL_MARK   a file to create when an allocation fails
 *
 * Calls from other files, such as a driver's, never fail and are not counted. */
#pragma once

/* Counts allocations from 1 again, and fails those from `first` to `last`. With 0, none fails. */
void fail_allocations(long first, long last);

/* How many allocations there have been since then, failed ones included. */
long allocation_count(void);
