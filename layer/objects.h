/* What the layer remembers of a device's non-dispatchable objects. Thread safe.
 *
 * A record is one malloc'ed block. A pointer to it stays good for as long as Vulkan lets the
 * program use the object. Any record may be missing, where memory ran out. */
#pragma once

#include <pthread.h>

#include "base/bytes.h"
#include "base/map.h"

enum ut_layer_kind {
    UT_LAYER_POOL,
    UT_LAYER_PERFORMANCE_POOL,
    UT_LAYER_RENDER_PASS,
    UT_LAYER_FRAMEBUFFER,
    UT_LAYER_BUFFER,
    UT_LAYER_ADDRESSED_BUFFER,
    UT_LAYER_IMAGE,
    UT_LAYER_VIEW,
    UT_LAYER_SWAPCHAIN,
    UT_LAYER_MODULE,
    UT_LAYER_PIPELINE,
    UT_LAYER_PIPELINE_NAME,
    UT_LAYER_SHADER,
    UT_LAYER_SHADER_NAME,
    UT_LAYER_KIND_COUNT,
};

struct ut_layer_objects {
    pthread_rwlock_t lock;
    struct ut_map by_handle[UT_LAYER_KIND_COUNT];
};

void ut_layer_objects_init(struct ut_layer_objects *objects);
void ut_layer_objects_fini(struct ut_layer_objects *objects);

/* Stores a copy of `record`, in place of any earlier one. */
void ut_layer_object_add(struct ut_layer_objects *objects, enum ut_layer_kind kind, uint64_t handle,
                         const void *record, size_t size);

void *ut_layer_object_find(struct ut_layer_objects *objects, enum ut_layer_kind kind,
                           uint64_t handle);

/* The first record of a kind for which `matches`, which must not call back in here, is true. */
void *ut_layer_object_search(struct ut_layer_objects *objects, enum ut_layer_kind kind,
                             bool (*matches)(void *record, const void *wanted), const void *wanted);

/* For records that are strings, which another thread may replace: appends `separator`, unless
 * `text` is empty, and a copy of the string, and leaves a NUL after them. */
void ut_layer_object_append_name(struct ut_layer_objects *objects, enum ut_layer_kind kind,
                                 uint64_t handle, const char *separator, struct ut_bytes *text);

void ut_layer_object_remove(struct ut_layer_objects *objects, enum ut_layer_kind kind,
                            uint64_t handle);

/* Says, once, that something went untracked. */
void ut_layer_out_of_memory(void);
