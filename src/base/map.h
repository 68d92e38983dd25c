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

/* Where the search for a key starts. The readers look up several keys for each event, so this takes
 * one multiplication, and the product's top bits, on which every bit of the key has an effect. */
static inline size_t ut_map_home_of(const struct ut_map *map, uint64_t key)
{
    const uint64_t product = (key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return (size_t)(product >> (__builtin_clzll(map->capacity) + 1));
}

/* The key's slot, or the empty one where it belongs. The table is never more than half full. */
static inline struct ut_map_slot *ut_map_probe(const struct ut_map *map, uint64_t key)
{
    size_t at = ut_map_home_of(map, key);
    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

/* NULL where the key is absent. */
static inline void *ut_map_get(const struct ut_map *map, uint64_t key)
{
    return map->count ? ut_map_probe(map, key)->value : NULL;
}

UT_BEGIN_SHARED

/* Adds or replaces; `value` is not NULL. False, with nothing changed, when memory runs out. */
bool ut_map_put(struct ut_map *map, uint64_t key, void *value);

/* Returns the value that was removed, or NULL. */
void *ut_map_remove(struct ut_map *map, uint64_t key);

void ut_map_fini(struct ut_map *map);

UT_END_SHARED
