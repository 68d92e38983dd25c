#include "shared.h"

#include <stdlib.h>

struct ut_gl_shared *ut_gl_shared_create(void)
{
    struct ut_gl_shared *shared = malloc(sizeof(*shared));
    if (shared) {
        *shared = (struct ut_gl_shared){
            .references = 1, .generation = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
        ut_objects_init(&shared->labels);
    }
    return shared;
}

void ut_gl_shared_unref(struct ut_gl_shared *shared)
{
    if (--shared->references)
        return;
    ut_objects_fini(&shared->labels);
    ut_gl_free_table(&shared->images);
    ut_gl_free_table(&shared->shaders);
    free(shared);
}

void ut_gl_free_table(struct ut_map *table)
{
    for (size_t i = 0; i < table->capacity; i++)
        free(table->slots[i].value);
    ut_map_fini(table);
}

void *ut_gl_find_or_add(struct ut_map *table, uint64_t key, size_t size)
{
    void *record = ut_map_get(table, key);
    if (record)
        return record;
    record = calloc(1, size);
    if (record && ut_map_put(table, key, record))
        return record;
    free(record);
    ut_interpose_out_of_memory();
    return NULL;
}
