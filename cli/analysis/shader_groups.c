#include "analysis/shader_groups.h"

#define LEAST_SCATTERED 3

static int compare_groups(const void *left, const void *right)
{
    const struct ut_shader_group *a = left, *b = right;
    if (a->self_ns != b->self_ns)
        return a->self_ns > b->self_ns ? -1 : 1;
    return strcmp(a->name.data, b->name.data);
}

struct ut_shader_groups ut_group_by_shader(const struct ut_hotspots *hotspots, bool steady)
{
    struct ut_hotspot_ranking ranking = ut_hotspots_rank(hotspots, true, steady);
    struct ut_shader_groups groups = {.whole_ns = ranking.self_ns};
    struct ut_intern keys = {0};
    uint64_t longest_ns = 0;
    for (size_t i = 0; i < ranking.list.count; i++) {
        const struct ut_hotspot *hotspot = ranking.list.items[i];
        const struct ut_sums *sums = steady ? &hotspot->steady : &hotspot->all;
        longest_ns = UT_MAX(longest_ns, sums->self_ns);
        if (hotspot->remainder)
            continue;
        const struct ut_work_kind *work = &hotspots->identities.kinds.items[hotspot->kind];
        struct ut_text key = work->shader.size ? work->shader : work->name;
        uint32_t id = key.size ? ut_intern_add(&keys, key) : 0;
        if (!id)
            continue;
        if (id > groups.list.count)
            UT_PUSH(groups.list)->name = work->name.size ? work->name : ut_short_hash(key);
        struct ut_shader_group *group = &groups.list.items[id - 1];
        group->count += sums->count;
        group->self_ns += sums->self_ns;
        group->hotspots++;
    }
    if (groups.list.count) {
        qsort(groups.list.items, groups.list.count, sizeof(struct ut_shader_group), compare_groups);
        groups.tell_more = groups.list.items[0].hotspots >= LEAST_SCATTERED &&
                           groups.list.items[0].self_ns / 3 * 2 > longest_ns;
    }
    ut_intern_fini(&keys);
    free(ranking.list.items);
    return groups;
}
