/* A first-in, first-out queue of records of any size, whose memory follows its contents. Zeroed
 * means empty. Not thread safe. */
#pragma once

#include <stddef.h>

struct ut_fifo {
    struct ut_fifo_block *first, *last;
    size_t memory;
};

struct ut_fifo_cursor {
    struct ut_fifo_block *block;
    size_t offset;
};

/* Room for a new last record; `size` is a multiple of 8. NULL when memory runs out. */
void *ut_fifo_push(struct ut_fifo *fifo, size_t size);

/* Removes the first record, whose size the caller knows. */
void ut_fifo_pop(struct ut_fifo *fifo, size_t size);

struct ut_fifo_cursor ut_fifo_begin(const struct ut_fifo *fifo);

/* The record at the cursor, or NULL at the end. To go on, add its size to the cursor's offset. */
void *ut_fifo_peek(struct ut_fifo_cursor *cursor);
