#include "read/order/heap.h"

#include "base/bytes.h"

static inline bool precedes(const struct ut_heap_item *a, const struct ut_heap_item *b)
{
    if (a->moment.time_ns != b->moment.time_ns)
        return a->moment.time_ns < b->moment.time_ns;
    return a->moment.rank != b->moment.rank ? a->moment.rank < b->moment.rank
                                            : a->serial < b->serial;
}

bool ut_heap_push(struct ut_heap *heap, struct ut_heap_item item)
{
    if (!UT_ARRAY_RESERVE(heap->items, heap->capacity, heap->count + 1))
        return false;
    size_t at = heap->count++;
    for (; at && precedes(&item, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = item;
    return true;
}

struct ut_heap_item ut_heap_pop(struct ut_heap *heap)
{
    struct ut_heap_item *items = heap->items;
    const struct ut_heap_item earliest = items[0], last = items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && precedes(&items[child + 1], &items[child]);
        if (!precedes(&items[child], &last))
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return earliest;
}
