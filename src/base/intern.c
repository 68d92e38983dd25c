#include "base/intern.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/hash.h"

struct ut_interned {
    struct ut_interned *same_hash;
    size_t size;
    uint32_t id;
    char text[];
};

/* The entry, its place in both tables while they grow, and the allocator's own header. */
enum {
    ENTRY_OVERHEAD = sizeof(struct ut_interned) + 4 * sizeof(struct ut_map_slot) + 32
};

static uint32_t find_among(const struct ut_interned *entry, struct ut_text text)
{
    while (entry && !ut_text_equal(text, (struct ut_text){entry->text, entry->size}))
        entry = entry->same_hash;
    return entry ? entry->id : 0;
}

uint32_t ut_intern_find(const struct ut_intern *table, struct ut_text text)
{
    return find_among(ut_map_get(&table->by_hash, ut_hash_bytes(text.data, text.size, 0)), text);
}

uint32_t ut_intern_add(struct ut_intern *table, struct ut_text text)
{
    uint64_t hash = ut_hash_bytes(text.data, text.size, 0);
    struct ut_interned *same_hash = ut_map_get(&table->by_hash, hash);
    uint32_t id = find_among(same_hash, text);
    if (id)
        return id;

    if (!UT_ARRAY_RESERVE(table->by_id, table->capacity, table->count + 1))
        return 0;
    struct ut_interned *entry = malloc(sizeof(*entry) + text.size + 1);
    if (!entry || !ut_map_put(&table->by_hash, hash, entry)) {
        free(entry);
        return 0;
    }
    table->by_id[table->count++] = entry;
    table->memory += ENTRY_OVERHEAD + text.size;
    entry->same_hash = same_hash;
    entry->size = text.size;
    entry->id = (uint32_t)table->count;
    if (text.size)
        memcpy(entry->text, text.data, text.size);
    entry->text[text.size] = '\0';
    return entry->id;
}

struct ut_text ut_intern_text(const struct ut_intern *table, uint32_t id)
{
    const struct ut_interned *entry = table->by_id[id - 1];
    return (struct ut_text){entry->text, entry->size};
}

void ut_intern_fini(struct ut_intern *table)
{
    for (size_t i = 0; i < table->count; i++)
        free(table->by_id[i]);
    free(table->by_id);
    ut_map_fini(&table->by_hash);
    *table = (struct ut_intern){0};
}
