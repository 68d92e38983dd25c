/* Sorts any number of records by their moments, in bounded memory: what does not fit is sorted in
 * runs, which wait in a temporary file and are merged. Equal moments keep their order.
 *
 * Set `input` and zero the rest. A failure refuses that input. Not thread safe. */
#pragma once

#include <stdio.h>

#include "read/input.h"
#include "read/order/heap.h"

struct ut_sorter {
    struct ut_input *input;
    struct ut_bytes records;
    struct ut_sorter_entry *entries;
    size_t count, capacity, next;
    bool is_unsorted, is_reading;

    FILE *file; /* NULL while all fits in memory */
    uint64_t file_size;
    struct ut_sorter_run *runs, *current_run;
    size_t run_count, run_capacity;
    struct ut_heap merge;
};

/* Room for a record, aligned to 8 bytes and valid until the next call; NULL after a failure. */
void *ut_sorter_add(struct ut_sorter *sorter, struct ut_sort_key moment, size_t size);

/* Gives the next record, which is valid until the next call. False after the last, and after a
 * failure. Nothing may be added once this has been called. */
bool ut_sorter_next(struct ut_sorter *sorter, struct ut_sort_key *moment, struct ut_text *record);

void ut_sorter_fini(struct ut_sorter *sorter);
