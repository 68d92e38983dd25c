#include "record/gpu_objects.h"

#include <stdlib.h>

#include "analysis/thread_times.h"
#include "base/clock.h"
#include "base/hash.h"
#include "model/gpu_memory.h"
#include "model/statistics.h"

#define MAX_MEMORY ((size_t)32 << 20)

/* One thread may free what another has made, and their events come out of time order. So an object
 * that is gone is remembered for at least this long. */
#define GONE_MEMORY_NS UT_NS_PER_S

enum state {
    STANDS_ALONE,
    LIES_IN_ALLOCATION,
    GONE,
};

struct object {
    enum state state;
    struct ut_kept_event kept; /* its bytes follow */
};

static bool is_allocation(const struct ut_event *instant)
{
    return instant->role == U_TRACE_ROLE_ALLOCATE &&
           ut_text_equal(instant->name.text, UT_TEXT(UT_ALLOCATION_INSTANT));
}

bool ut_describes_gpu_object(const struct ut_event *instant)
{
    return is_allocation(instant) ||
           (instant->role == U_TRACE_ROLE_COMPILE &&
            ut_text_equal(instant->name.text, UT_TEXT(UT_SHADER_STATISTICS_INSTANT)));
}

static uint64_t key_of(const struct ut_event *instant)
{
    if (is_allocation(instant))
        return ut_event_number(instant, UT_TEXT("id"), 0);
    /* The same shaders may compile differently with other state. */
    const uint64_t identity[] = {ut_event_number(instant, UT_TEXT("shader"), 0),
                                 ut_event_number(instant, UT_TEXT("registers"), 0),
                                 ut_event_number(instant, UT_TEXT("spills"), 0)};
    const struct ut_text stage = ut_event_text(instant, UT_TEXT("stage"));
    return ut_hash_bytes(stage.data, stage.size, ut_hash_bytes(identity, sizeof(identity), 0));
}

static enum state state_of(const struct ut_event *instant)
{
    if (is_allocation(instant) && !ut_event_number(instant, UT_TEXT("bytes"), 0))
        return GONE;
    return ut_event_number(instant, UT_TEXT("in"), 0) ? LIES_IN_ALLOCATION : STANDS_ALONE;
}

static size_t size_for(const struct ut_kept_event *kept)
{
    return offsetof(struct object, kept) + ut_kept_event_size(kept);
}

static void forget(struct ut_gpu_objects *objects, uint64_t key)
{
    struct object *object = ut_map_remove(&objects->by_key, key);
    objects->memory -= object ? size_for(&object->kept) : 0;
    free(object);
}

static void forget_those_long_gone(struct ut_gpu_objects *objects, uint64_t now_ns)
{
    if (now_ns < objects->swept_ns + GONE_MEMORY_NS)
        return;
    objects->swept_ns = now_ns;
    for (size_t i = 0; i < objects->by_key.capacity;) {
        const struct object *object = objects->by_key.slots[i].value;
        /* A removal may move another entry into this slot. */
        if (object && object->state == GONE && object->kept.time_ns + GONE_MEMORY_NS < now_ns)
            forget(objects, objects->by_key.slots[i].key);
        else
            i++;
    }
}

bool ut_gpu_objects_add(struct ut_gpu_objects *objects, const struct ut_event *instant,
                        const struct ut_kept_event *kept)
{
    const uint64_t key = key_of(instant);
    const struct object *known = ut_map_get(&objects->by_key, key);
    if (known && known->kept.time_ns > kept->time_ns)
        return true;
    forget(objects, key);
    forget_those_long_gone(objects, kept->time_ns);

    const size_t size = size_for(kept);
    struct object *object = objects->memory + size <= MAX_MEMORY ? malloc(size) : NULL;
    if (!object || !ut_map_put(&objects->by_key, key, object)) {
        free(object);
        return state_of(instant) == GONE;
    }
    object->state = state_of(instant);
    memcpy((char *)object + offsetof(struct object, kept), kept, ut_kept_event_size(kept));
    objects->memory += size;
    return true;
}

void ut_gpu_objects_visit(const struct ut_gpu_objects *objects,
                          void (*visit)(const struct ut_kept_event *kept, void *context),
                          void *context)
{
    for (enum state state = STANDS_ALONE; state != GONE; state++) {
        for (size_t i = 0; i < objects->by_key.capacity; i++) {
            const struct object *object = objects->by_key.slots[i].value;
            if (object && object->state == state)
                visit(&object->kept, context);
        }
    }
}

void ut_gpu_objects_fini(struct ut_gpu_objects *objects)
{
    for (size_t i = 0; i < objects->by_key.capacity; i++)
        free(objects->by_key.slots[i].value);
    ut_map_fini(&objects->by_key);
}
