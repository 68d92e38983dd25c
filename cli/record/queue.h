/* A first-in, first-out queue of records of any size, whose memory follows its contents. Zeroed
 * means empty. Not thread safe. */
#pragma once

#include <stddef.h>

struct ut_queue {
    struct ut_queue_block *first, *last;
    size_t memory;
};

struct ut_queue_cursor {
    struct ut_queue_block *block;
    size_t offset;
};

/* Room for a new last record; `size` is a multiple of 8. NULL when memory runs out. */
void *ut_queue_push(struct ut_queue *queue, size_t size);

/* Removes the first record, whose size the caller knows. */
void ut_queue_pop(struct ut_queue *queue, size_t size);

struct ut_queue_cursor ut_queue_begin(const struct ut_queue *queue);

/* The record at the cursor, or NULL at the end. To go on, add its size to the cursor's offset. */
void *ut_queue_peek(struct ut_queue_cursor *cursor);
