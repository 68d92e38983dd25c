/* The allocations and compiled shaders of one process. An instant describes each, and holds for as
 * long as the object exists, so the window keeps it when it leaves. Zeroed means empty. Not thread
 * safe. */
#pragma once

#include "base/map.h"
#include "model/event.h"
#include "record/kept_event.h"

struct ut_gpu_objects {
    struct ut_map by_key;
    size_t memory;
    uint64_t swept_ns;
};

bool ut_describes_gpu_object(const struct ut_event *instant);

/* Copies such an instant, which `kept` stores. False where there is no room for it. */
bool ut_gpu_objects_add(struct ut_gpu_objects *objects, const struct ut_event *instant,
                        const struct ut_kept_event *kept);

/* Passes the last instant of each object that still exists. An allocation comes before the buffers
 * and images that lie in it. */
void ut_gpu_objects_visit(const struct ut_gpu_objects *objects,
                          void (*visit)(const struct ut_kept_event *kept, void *context),
                          void *context);

void ut_gpu_objects_fini(struct ut_gpu_objects *objects);
