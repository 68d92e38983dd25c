#include "base/map.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 16
};

static bool grow(struct ut_map *map)
{
    struct ut_map grown = {.count = map->count,
                           .capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY};
    grown.slots = calloc(grown.capacity, sizeof(*grown.slots));
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].value)
            *ut_map_probe(&grown, map->slots[i].key) = map->slots[i];
    }
    free(map->slots);
    *map = grown;
    return true;
}

bool ut_map_put(struct ut_map *map, uint64_t key, void *value)
{
    if (!ut_map_get(map, key)) {
        if (map->count * 2 >= map->capacity && !grow(map))
            return false;
        map->count++;
    }
    *ut_map_probe(map, key) = (struct ut_map_slot){key, value};
    return true;
}

void *ut_map_remove(struct ut_map *map, uint64_t key)
{
    void *value = ut_map_get(map, key);
    if (!value)
        return NULL;

    /* Moves later entries of the run back over the hole, so that no tombstone is needed. */
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(ut_map_probe(map, key) - map->slots);
    for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
        if (((at - ut_map_home_of(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].value = NULL;
    map->count--;
    return value;
}

void ut_map_fini(struct ut_map *map)
{
    free(map->slots);
    *map = (struct ut_map){0};
}
