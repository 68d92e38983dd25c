/* A priority queue of pointers, earliest first. Zeroed means empty; free `items` to end it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A place on the timeline. The rank orders what happens at the same time. */
struct ut_sort_key {
    uint64_t time_ns, rank;
};

static inline bool ut_sort_key_precedes(struct ut_sort_key a, struct ut_sort_key b)
{
    return a.time_ns != b.time_ns ? a.time_ns < b.time_ns : a.rank < b.rank;
}

struct ut_heap_item {
    struct ut_sort_key moment;
    uint64_t serial; /* orders equal moments */
    void *data;
};

struct ut_heap {
    struct ut_heap_item *items; /* the first is the earliest */
    size_t count, capacity;
};

/* False when memory runs out. */
bool ut_heap_push(struct ut_heap *heap, struct ut_heap_item item);

/* Takes out the earliest item. There is one. */
struct ut_heap_item ut_heap_pop(struct ut_heap *heap);
