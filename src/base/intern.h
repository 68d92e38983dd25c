/* Gives each distinct text a small number, counting from 1. Zeroed means empty. Not thread safe. */
#pragma once

#include <stdint.h>

#include "base/map.h"
#include "base/text.h"

struct ut_intern {
    struct ut_map by_hash;
    struct ut_interned **by_id;
    size_t count, capacity;
    size_t memory; /* about how many bytes it holds, for callers that bound it */
};

/* The text's number, or 0 where it was never added. */
uint32_t ut_intern_find(const struct ut_intern *table, struct ut_text text);

/* The text's number, after copying it in if it is new. 0 when memory runs out. */
uint32_t ut_intern_add(struct ut_intern *table, struct ut_text text);

/* The table's own copy, which is NUL-terminated and stays in place until ut_intern_fini(). */
struct ut_text ut_intern_text(const struct ut_intern *table, uint32_t id);

/* Leaves it empty and usable. */
void ut_intern_fini(struct ut_intern *table);
