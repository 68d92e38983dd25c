/* A table from the handles of one type of object to what an interposer remembers of each. Thread
 * safe.
 *
 * The table owns its records. A pointer to a record is valid until its handle is removed or added
 * again. Any record may be missing, if memory ran out. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/map.h"

struct ut_objects {
    pthread_rwlock_t lock;
    struct ut_map by_handle;
    atomic_bool has_had_records;
};

/* Lets a lookup skip the lock. The tables of names are read for each pass, and most stay empty. */
static inline bool ut_objects_is_unused(const struct ut_objects *objects)
{
    return !atomic_load_explicit(&objects->has_had_records, memory_order_relaxed);
}

void ut_objects_init(struct ut_objects *objects);
void ut_objects_fini(struct ut_objects *objects);

/* Stores a copy of `record`, in place of any earlier one. Returns the copy, or NULL. */
void *ut_objects_add(struct ut_objects *objects, uint64_t handle, const void *record, size_t size);

/* The same, with `room` more bytes after the copy for the caller to fill in. */
void *ut_objects_add_with_room(struct ut_objects *objects, uint64_t handle, const void *record,
                               size_t size, size_t room);

/* Returns NULL for an unknown handle. */
void *ut_objects_find(struct ut_objects *objects, uint64_t handle);

/* Returns the first record for which `matches` is true, or NULL. `matches` runs under the table's
 * lock, and so must not change the table. */
void *ut_objects_search(struct ut_objects *objects,
                        bool (*matches)(void *record, const void *wanted), const void *wanted);

/* Accepts an unknown handle. */
void ut_objects_remove(struct ut_objects *objects, uint64_t handle);

/* Tells the user, once, that an object could not be tracked. */
void ut_interpose_out_of_memory(void);
