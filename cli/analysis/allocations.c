#include "analysis/allocations.h"

#include "analysis/thread_times.h"
#include "base/hash.h"
#include "model/gpu_memory.h"

#define MAX_GROUPS 65536
#define MAX_OBJECTS (1u << 18)
#define MAX_TEXT_SIZE 200

struct ut_allocation_change {
    uint64_t time_ns, key, outer_key;
    uint64_t bytes;                    /* 0 where the object is gone */
    struct ut_allocation_group *group; /* NULL past the limit */
    struct ut_process *process;
    size_t order;
};

struct object {
    struct ut_allocation_group *group; /* NULL while it is left out */
    uint64_t bytes;
    bool has_contents;
};

static struct ut_text keep(struct ut_allocations *allocations, struct ut_text text)
{
    if (!text.size)
        return UT_TEXT("");
    text.size = UT_MIN(text.size, MAX_TEXT_SIZE);
    const uint32_t id = ut_intern_add(&allocations->texts, text);
    if (!id)
        ut_out_of_memory();
    return ut_intern_text(&allocations->texts, id);
}

static struct ut_allocation_group *find_group(struct ut_allocations *allocations,
                                              struct ut_process *process,
                                              const struct ut_event *event)
{
    const struct ut_text kind = ut_event_text(event, UT_TEXT("kind"));
    const struct ut_text name = ut_event_text(event, UT_TEXT("debug_name"));
    const uint64_t key =
        ut_hash_bytes(name.data, name.size, ut_hash_bytes(kind.data, kind.size, process->index));
    struct ut_allocation_group *group = ut_map_get(&allocations->groups_by_name, key);
    if (group)
        return group;
    if (allocations->groups.count == MAX_GROUPS) {
        allocations->overflowed = true;
        return NULL;
    }
    group = *UT_PUSH(allocations->groups) = UT_NEW(struct ut_allocation_group);
    group->kind = keep(allocations, kind);
    group->name = keep(allocations, name);
    group->process = process;
    if (!ut_map_put(&allocations->groups_by_name, key, group))
        ut_out_of_memory();
    return group;
}

static uint64_t key_of(const struct ut_process *process, const struct ut_event *event,
                       struct ut_text name)
{
    const uint64_t id = ut_event_number(event, name, 0);
    return id ? ut_hash_bytes(&id, sizeof(id), process->index) : 0;
}

bool ut_allocations_add(struct ut_allocations *allocations, struct ut_process *process,
                        const struct ut_event *event)
{
    if (event->role != U_TRACE_ROLE_ALLOCATE ||
        !ut_text_equal(event->name.text, UT_TEXT(UT_ALLOCATION_INSTANT)))
        return false;
    const struct ut_allocation_change change = {
        .time_ns = event->time_ns,
        .key = key_of(process, event, UT_TEXT("id")),
        .outer_key = key_of(process, event, UT_TEXT("in")),
        .bytes = ut_event_number(event, UT_TEXT("bytes"), 0),
        .group = find_group(allocations, process, event),
        .process = process,
        .order = allocations->changes[0].count,
    };
    if (change.key)
        *UT_PUSH(allocations->changes[0]) = change;
    return true;
}

static void note_peak(struct ut_allocation_group *group)
{
    if (group && group->bytes > group->peak_bytes) {
        group->peak_bytes = group->bytes;
        group->peak_count = group->count;
    }
}

static void move(struct object *object, struct ut_allocation_group *group, uint64_t bytes)
{
    if (object->group) {
        object->group->bytes -= object->bytes;
        object->group->count--;
    }
    object->group = group && (group->name.size || !object->has_contents) ? group : NULL;
    object->bytes = bytes;
    if (object->group) {
        group->bytes += bytes;
        group->count++;
    }
}

static struct object *add_object(struct ut_allocations *allocations, uint64_t key)
{
    if (allocations->objects_by_id.count == MAX_OBJECTS) {
        allocations->overflowed = true;
        return NULL;
    }
    struct object *object = UT_NEW(struct object);
    if (!ut_map_put(&allocations->objects_by_id, key, object))
        ut_out_of_memory();
    return object;
}

/* An object gets its name after it is made. So a peak is taken only when a group is about to lose
 * an object for good, and by then its objects are in the groups where they belong. */
static void apply(struct ut_allocations *allocations, const struct ut_allocation_change *change,
                  bool selected)
{
    struct object *object = ut_map_get(&allocations->objects_by_id, change->key);
    if (!object && (!change->bytes || !(object = add_object(allocations, change->key))))
        return;
    if (!change->bytes) {
        note_peak(selected ? object->group : NULL);
        move(object, NULL, 0);
        free(ut_map_remove(&allocations->objects_by_id, change->key));
        return;
    }
    move(object, change->group, change->bytes);
    struct object *outer = ut_map_get(&allocations->objects_by_id, change->outer_key);
    if (outer) {
        outer->has_contents = true;
        move(outer, outer->group, outer->bytes);
    }
}

static void end_selection(struct ut_allocations *allocations)
{
    for (size_t i = 0; !allocations->is_past_selection && i < allocations->groups.count; i++)
        note_peak(allocations->groups.items[i]);
    allocations->is_past_selection = true;
}

static int compare_changes(const void *left, const void *right)
{
    const struct ut_allocation_change *a = left, *b = right;
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

/* One thread may free what another has made, and their events come out of time order. */
void ut_allocations_end_round(struct ut_allocations *allocations, const struct ut_moments *moments)
{
    __auto_type older = allocations->changes[1];
    if (older.count)
        qsort(older.items, older.count, sizeof(*older.items), compare_changes);
    for (size_t i = 0; i < older.count && !allocations->is_past_selection; i++) {
        const struct ut_allocation_change *change = &older.items[i];
        const enum ut_moment moment =
            moments->at(moments->context, change->process, change->time_ns);
        if (moment == UT_AFTER_SELECTION)
            end_selection(allocations);
        else
            apply(allocations, change, moment != UT_BEFORE_SELECTION);
    }
    older.count = 0;
    allocations->changes[1] = allocations->changes[0];
    allocations->changes[0] = older;
}

static int compare_groups(const void *left, const void *right)
{
    const struct ut_allocation_group *a = *(struct ut_allocation_group *const *)left;
    const struct ut_allocation_group *b = *(struct ut_allocation_group *const *)right;
    if (a->peak_bytes != b->peak_bytes)
        return a->peak_bytes > b->peak_bytes ? -1 : 1;
    const int by_name = strcmp(b->name.data, a->name.data);
    return by_name ? by_name : strcmp(a->kind.data, b->kind.data);
}

void ut_allocations_finish(struct ut_allocations *allocations)
{
    end_selection(allocations);
    if (allocations->groups.count)
        qsort(allocations->groups.items, allocations->groups.count,
              sizeof(struct ut_allocation_group *), compare_groups);
    while (allocations->groups.count &&
           !allocations->groups.items[allocations->groups.count - 1]->peak_bytes)
        free(allocations->groups.items[--allocations->groups.count]);
}

void ut_allocations_fini(struct ut_allocations *allocations)
{
    for (size_t i = 0; i < allocations->groups.count; i++)
        free(allocations->groups.items[i]);
    for (size_t i = 0; i < allocations->objects_by_id.capacity; i++)
        free(allocations->objects_by_id.slots[i].value);
    free(allocations->groups.items);
    free(allocations->changes[0].items);
    free(allocations->changes[1].items);
    ut_map_fini(&allocations->groups_by_name);
    ut_map_fini(&allocations->objects_by_id);
    ut_intern_fini(&allocations->texts);
}
