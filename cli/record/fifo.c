#include "record/fifo.h"

#include <stdalign.h>
#include <stdlib.h>

#include "base/macros.h"

enum {
    BLOCK_SIZE = 64 << 10
};

struct ut_fifo_block {
    struct ut_fifo_block *next;
    size_t start, end, capacity;
    alignas(8) char data[];
};

void *ut_fifo_push(struct ut_fifo *fifo, size_t size)
{
    struct ut_fifo_block *block = fifo->last;
    if (!block || block->capacity - block->end < size) {
        size_t capacity = UT_MAX(size, BLOCK_SIZE);
        if (!(block = malloc(sizeof(*block) + capacity)))
            return NULL;
        *block = (struct ut_fifo_block){.capacity = capacity};
        *(fifo->last ? &fifo->last->next : &fifo->first) = block;
        fifo->last = block;
        fifo->memory += capacity;
    }
    block->end += size;
    return block->data + block->end - size;
}

void ut_fifo_pop(struct ut_fifo *fifo, size_t size)
{
    struct ut_fifo_block *block = fifo->first;
    block->start += size;
    if (block->start < block->end)
        return;
    fifo->first = block->next;
    if (!fifo->first)
        fifo->last = NULL;
    fifo->memory -= block->capacity;
    free(block);
}

struct ut_fifo_cursor ut_fifo_begin(const struct ut_fifo *fifo)
{
    return (struct ut_fifo_cursor){fifo->first, fifo->first ? fifo->first->start : 0};
}

void *ut_fifo_peek(struct ut_fifo_cursor *cursor)
{
    if (cursor->block && cursor->offset == cursor->block->end)
        *cursor = (struct ut_fifo_cursor){cursor->block->next, 0};
    return cursor->block ? cursor->block->data + cursor->offset : NULL;
}
