#include "interpose/objects.h"

#include <stdlib.h>
#include <string.h>

#include "base/keep_errno.h"
#include "base/log.h"

void ut_interpose_out_of_memory(void)
{
    UT_LOG_ONCE("out of memory: some of the program's ranges or their arguments are left out");
}

void ut_objects_init(struct ut_objects *objects)
{
    *objects = (struct ut_objects){.lock = PTHREAD_RWLOCK_INITIALIZER};
}

void ut_objects_fini(struct ut_objects *objects)
{
    for (size_t i = 0; i < objects->by_handle.capacity; i++)
        free(objects->by_handle.slots[i].value);
    ut_map_fini(&objects->by_handle);
    pthread_rwlock_destroy(&objects->lock);
}

void *ut_objects_add(struct ut_objects *objects, uint64_t handle, const void *record, size_t size)
{
    return ut_objects_add_with_room(objects, handle, record, size, 0);
}

void *ut_objects_add_with_room(struct ut_objects *objects, uint64_t handle, const void *record,
                               size_t size, size_t room)
{
    UT_KEEP_ERRNO;
    void *copy = malloc(size + room);
    if (copy)
        memcpy(copy, record, size);

    pthread_rwlock_wrlock(&objects->lock);
    objects->has_had_records = true;
    void *earlier = ut_map_remove(&objects->by_handle, handle);
    const bool added = copy && ut_map_put(&objects->by_handle, handle, copy);
    pthread_rwlock_unlock(&objects->lock);

    free(earlier);
    if (added)
        return copy;
    free(copy);
    ut_interpose_out_of_memory();
    return NULL;
}

void *ut_objects_find(struct ut_objects *objects, uint64_t handle)
{
    pthread_rwlock_rdlock(&objects->lock);
    void *record = ut_map_get(&objects->by_handle, handle);
    pthread_rwlock_unlock(&objects->lock);
    return record;
}

void *ut_objects_search(struct ut_objects *objects,
                        bool (*matches)(void *record, const void *wanted), const void *wanted)
{
    const struct ut_map *map = &objects->by_handle;
    void *found = NULL;
    pthread_rwlock_rdlock(&objects->lock);
    for (size_t i = 0; i < map->capacity && !found; i++) {
        if (map->slots[i].value && matches(map->slots[i].value, wanted))
            found = map->slots[i].value;
    }
    pthread_rwlock_unlock(&objects->lock);
    return found;
}

void ut_objects_remove(struct ut_objects *objects, uint64_t handle)
{
    pthread_rwlock_wrlock(&objects->lock);
    void *record = ut_map_remove(&objects->by_handle, handle);
    pthread_rwlock_unlock(&objects->lock);
    free(record);
}
