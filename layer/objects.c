#include "objects.h"

#include <stdlib.h>

#include "base/keep_errno.h"
#include "base/log.h"

void ut_layer_out_of_memory(void)
{
    UT_LOG_ONCE("out of memory: the Vulkan layer leaves out some ranges or arguments");
}

void ut_layer_objects_init(struct ut_layer_objects *objects)
{
    *objects = (struct ut_layer_objects){.lock = PTHREAD_RWLOCK_INITIALIZER};
}

void ut_layer_objects_fini(struct ut_layer_objects *objects)
{
    for (size_t kind = 0; kind < UT_LAYER_KIND_COUNT; kind++) {
        struct ut_map *map = &objects->by_handle[kind];
        for (size_t i = 0; i < map->capacity; i++)
            free(map->slots[i].value);
        ut_map_fini(map);
    }
    pthread_rwlock_destroy(&objects->lock);
}

void ut_layer_object_add(struct ut_layer_objects *objects, enum ut_layer_kind kind, uint64_t handle,
                         const void *record, size_t size)
{
    UT_KEEP_ERRNO;
    void *copy = malloc(size);
    if (copy)
        memcpy(copy, record, size);

    pthread_rwlock_wrlock(&objects->lock);
    void *earlier = ut_map_remove(&objects->by_handle[kind], handle);
    const bool added = copy && ut_map_put(&objects->by_handle[kind], handle, copy);
    pthread_rwlock_unlock(&objects->lock);

    free(earlier);
    if (!added) {
        free(copy);
        ut_layer_out_of_memory();
    }
}

void *ut_layer_object_find(struct ut_layer_objects *objects, enum ut_layer_kind kind,
                           uint64_t handle)
{
    pthread_rwlock_rdlock(&objects->lock);
    void *record = ut_map_get(&objects->by_handle[kind], handle);
    pthread_rwlock_unlock(&objects->lock);
    return record;
}

void *ut_layer_object_search(struct ut_layer_objects *objects, enum ut_layer_kind kind,
                             bool (*matches)(void *record, const void *wanted), const void *wanted)
{
    const struct ut_map *map = &objects->by_handle[kind];
    void *found = NULL;
    pthread_rwlock_rdlock(&objects->lock);
    for (size_t i = 0; i < map->capacity && !found; i++) {
        if (map->slots[i].value && matches(map->slots[i].value, wanted))
            found = map->slots[i].value;
    }
    pthread_rwlock_unlock(&objects->lock);
    return found;
}

void ut_layer_object_append_name(struct ut_layer_objects *objects, enum ut_layer_kind kind,
                                 uint64_t handle, const char *separator, struct ut_bytes *text)
{
    UT_KEEP_ERRNO;
    pthread_rwlock_rdlock(&objects->lock);
    const char *name = ut_map_get(&objects->by_handle[kind], handle);
    if (name && *name) {
        ut_bytes_append(text, separator, text->size ? strlen(separator) : 0);
        ut_bytes_append(text, name, strlen(name) + 1);
        text->size -= !text->failed;
    }
    pthread_rwlock_unlock(&objects->lock);
}

void ut_layer_object_remove(struct ut_layer_objects *objects, enum ut_layer_kind kind,
                            uint64_t handle)
{
    pthread_rwlock_wrlock(&objects->lock);
    void *record = ut_map_remove(&objects->by_handle[kind], handle);
    pthread_rwlock_unlock(&objects->lock);
    free(record);
}
