#include "record/queue.h"

#include <stdalign.h>
#include <stdlib.h>

#include "base/macros.h"

enum {
    BLOCK_SIZE = 64 << 10
};

struct ut_queue_block {
    struct ut_queue_block *next;
    size_t start, end, capacity;
    alignas(8) char data[];
};

void *ut_queue_push(struct ut_queue *queue, size_t size)
{
    struct ut_queue_block *block = queue->last;
    if (!block || block->capacity - block->end < size) {
        size_t capacity = UT_MAX(size, BLOCK_SIZE);
        if (!(block = malloc(sizeof(*block) + capacity)))
            return NULL;
        *block = (struct ut_queue_block){.capacity = capacity};
        *(queue->last ? &queue->last->next : &queue->first) = block;
        queue->last = block;
        queue->memory += capacity;
    }
    block->end += size;
    return block->data + block->end - size;
}

void ut_queue_pop(struct ut_queue *queue, size_t size)
{
    struct ut_queue_block *block = queue->first;
    block->start += size;
    if (block->start < block->end)
        return;
    queue->first = block->next;
    if (!queue->first)
        queue->last = NULL;
    queue->memory -= block->capacity;
    free(block);
}

struct ut_queue_cursor ut_queue_begin(const struct ut_queue *queue)
{
    return (struct ut_queue_cursor){queue->first, queue->first ? queue->first->start : 0};
}

void *ut_queue_peek(struct ut_queue_cursor *cursor)
{
    if (cursor->block && cursor->offset == cursor->block->end)
        *cursor = (struct ut_queue_cursor){cursor->block->next, 0};
    return cursor->block ? cursor->block->data + cursor->offset : NULL;
}
