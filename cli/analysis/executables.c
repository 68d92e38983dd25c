#include "analysis/executables.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/thread_times.h"
#include "base/hash.h"

#define MAX_EXECUTABLES 32768
#define MAX_TEXT_SIZE 200
#define MAX_DETAILS_SIZE 2000
#define DETAILS_MEMORY (16u << 20)

/* What the hotspots tell about a pipeline. */
struct use {
    uint64_t time_ns;
    struct ut_text name;
};

static struct ut_text keep(struct ut_executables *executables, struct ut_text text, size_t limit)
{
    text.size = UT_MIN(text.size, limit);
    if (!text.size)
        return UT_TEXT("");
    const uint32_t id = ut_intern_add(&executables->texts, text);
    if (!id)
        ut_out_of_memory();
    return ut_intern_text(&executables->texts, id);
}

bool ut_executables_add(struct ut_executables *executables, const struct ut_event *event)
{
    if (event->role != U_TRACE_ROLE_COMPILE ||
        !ut_text_equal(event->name.text, UT_TEXT(UT_SHADER_STATISTICS_INSTANT)))
        return false;
    const uint64_t shader = ut_event_number(event, UT_TEXT("shader"), 0);
    const struct ut_text stage = ut_event_text(event, UT_TEXT("stage"));
    struct ut_executable executable = {
        .registers = ut_event_number(event, UT_TEXT("registers"), UT_NOT_TOLD),
        .spills = ut_event_number(event, UT_TEXT("spills"), UT_NOT_TOLD),
        .instructions = ut_event_number(event, UT_TEXT("instructions"), UT_NOT_TOLD),
        .order = executables->list.count,
    };
    /* The same shaders may compile differently with other state. */
    const uint64_t identity[] = {shader, executable.registers, executable.spills};
    const uint64_t key =
        ut_hash_bytes(stage.data, stage.size, ut_hash_bytes(identity, sizeof(identity), 0));
    if (ut_map_get(&executables->seen, key))
        return true;
    if (executables->list.count == MAX_EXECUTABLES) {
        executables->overflowed = true;
        return true;
    }
    if (!ut_map_put(&executables->seen, key, executables))
        ut_out_of_memory();

    char hash[17];
    (void)snprintf(hash, sizeof(hash), "%016" PRIx64, shader);
    executable.shader = keep(executables, ut_text_of(hash), MAX_TEXT_SIZE);
    executable.name =
        keep(executables, ut_event_text(event, UT_TEXT("shader_name")), MAX_TEXT_SIZE);
    executable.stage = keep(executables, stage, MAX_TEXT_SIZE);
    executable.details = keep(executables, ut_event_text(event, UT_TEXT("details")),
                              executables->texts.memory < DETAILS_MEMORY ? MAX_DETAILS_SIZE : 0);
    *UT_PUSH(executables->list) = executable;
    return true;
}

static struct use *use_of(struct ut_map *uses, struct ut_text shader)
{
    const struct ut_text digits = ut_short_hash(shader);
    const uint64_t key = ut_hash_bytes(digits.data, digits.size, 0);
    struct use *use = ut_map_get(uses, key);
    if (!use && !ut_map_put(uses, key, use = UT_NEW(struct use)))
        ut_out_of_memory();
    return use;
}

/* Removes the first item from a list, and returns it. */
static struct ut_text take_item(struct ut_text *list, const char *separator)
{
    const char *end = memmem(list->data, list->size, separator, strlen(separator));
    const struct ut_text item = {list->data, end ? (size_t)(end - list->data) : list->size};
    const size_t step = item.size + (end ? strlen(separator) : 0);
    *list = (struct ut_text){list->data + step, list->size - step};
    return item;
}

static size_t count_items(struct ut_text list, const char *separator)
{
    size_t count = 0;
    for (; list.size; count++)
        take_item(&list, separator);
    return count;
}

/* Each of a pass's pipelines gets all of its time. The pass lists their hashes and their names in
 * the same order, but the two match only if each has a name of its own. */
static void note_uses(struct ut_map *uses, const struct ut_work_kind *work, uint64_t time_ns)
{
    struct ut_text hashes = work->shaders.size ? work->shaders : work->shader, names = work->name;
    const size_t count = count_items(hashes, "+");
    if (count > 1 && count_items(names, ", ") != count)
        names.size = 0;
    while (hashes.size) {
        struct use *use = use_of(uses, take_item(&hashes, "+"));
        use->time_ns += time_ns;
        if (names.size)
            use->name = count > 1 ? take_item(&names, ", ") : names;
    }
}

static int compare_descending(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

/* Adding 1 puts UT_NOT_TOLD last. */
static int compare_executables(const void *left, const void *right)
{
    const struct ut_executable *a = left, *b = right;
    if (a->time_ns != b->time_ns)
        return compare_descending(a->time_ns, b->time_ns);
    if (a->spills != b->spills)
        return compare_descending(a->spills + 1, b->spills + 1);
    if (a->registers != b->registers)
        return compare_descending(a->registers + 1, b->registers + 1);
    return compare_descending(b->order, a->order);
}

void ut_executables_finish(struct ut_executables *executables, const struct ut_hotspots *hotspots)
{
    if (!executables->list.count)
        return;
    struct ut_map uses = {0};
    for (size_t i = 0; i < hotspots->list.count; i++) {
        const struct ut_hotspot *hotspot = hotspots->list.items[i];
        if (hotspot->gpu && hotspot->node)
            note_uses(&uses, &hotspots->identities.kinds.items[hotspot->first_kind],
                      hotspot->all.self_ns);
    }
    for (size_t i = 0; i < executables->list.count; i++) {
        struct ut_executable *executable = &executables->list.items[i];
        const struct use *use = use_of(&uses, executable->shader);
        executable->time_ns = use->time_ns;
        if (use->name.size)
            executable->name = use->name;
    }
    for (size_t i = 0; i < uses.capacity; i++)
        free(uses.slots[i].value);
    ut_map_fini(&uses);
    qsort(executables->list.items, executables->list.count, sizeof(struct ut_executable),
          compare_executables);
}

void ut_executables_fini(struct ut_executables *executables)
{
    free(executables->list.items);
    ut_map_fini(&executables->seen);
    ut_intern_fini(&executables->texts);
}
