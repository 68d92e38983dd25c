/* A hash table from 64-bit keys to pointers, which it does not own. Zeroed means empty. Not thread
 * safe. To visit every entry, walk the `capacity` slots and skip those whose value is NULL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

struct ut_map_slot {
    uint64_t key;
    void *value;
};

struct ut_map {
    struct ut_map_slot *slots;
    size_t count, capacity;
};

UT_BEGIN_SHARED

/* NULL where the key is absent. */
void *ut_map_get(const struct ut_map *map, uint64_t key);

/* Adds or replaces; `value` is not NULL. False, with nothing changed, when memory runs out. */
bool ut_map_put(struct ut_map *map, uint64_t key, void *value);

/* Returns the value that was removed, or NULL. */
void *ut_map_remove(struct ut_map *map, uint64_t key);

void ut_map_fini(struct ut_map *map);

UT_END_SHARED
