#include "analysis/paths.h"

#define TREES_OF_A_LABEL (UT_COUNTED_TREE + 2) /* the last is the CPU's */

struct ut_work_place *ut_paths_place_work(struct ut_paths *paths, struct ut_range_node *work,
                                          unsigned tree)
{
    struct ut_analysis *analysis = paths->analysis;
    struct ut_hotspots *hotspots = &analysis->hotspots;
    bool counted = tree == UT_COUNTED_TREE;
    struct ut_range_node *parent = counted ? &analysis->tree.gpu : &analysis->repeated[tree].root;
    struct ut_hotspot *parent_hotspot = &hotspots->gpu;
    if (work->depth > 1) {
        const struct ut_work_place *outer = ut_place_of_work(paths, work->parent, tree);
        parent = outer->nodes[tree];
        parent_hotspot = outer->hotspot;
    }

    if (!work->data)
        work->data = UT_NEW(struct ut_work_place);
    struct ut_work_place *place = work->data;
    uint32_t label = hotspots->identities.kinds.items[work->label].label;
    place->nodes[tree] = ut_must(ut_range_tree_child(&analysis->tree, parent, label));
    if (counted)
        place->hotspot = ut_hotspots_gpu(hotspots, parent_hotspot, work->label, place->nodes[tree]);
    return place;
}

struct ut_path *ut_paths_add(struct ut_paths *paths, struct ut_range_node *node, bool gpu)
{
    struct ut_analysis *analysis = paths->analysis;
    struct ut_path *path = node->data = UT_NEW(struct ut_path);
    path->index = paths->count++;
    if (!gpu) {
        struct ut_hotspot *parent = node->depth > 1
                                        ? ut_path_of(paths, node->parent, false)->hotspot
                                        : &analysis->hotspots.cpu;
        path->hotspot = ut_hotspots_add(&analysis->hotspots, parent, node,
                                        ut_label_role(&analysis->labels, node->label));
    }
    return path;
}

static size_t index_of(uint32_t label, bool gpu, unsigned tree)
{
    return (size_t)label * TREES_OF_A_LABEL + tree + !gpu;
}

struct ut_range_stats *ut_paths_range(struct ut_paths *paths, uint32_t label, bool gpu,
                                      unsigned tree)
{
    size_t index = index_of(label, gpu, tree);
    UT_RESERVE(paths->ranges, index_of(label, false, UT_COUNTED_TREE) + 1);
    if (!paths->ranges.items[index]) {
        struct ut_range_stats *range = paths->ranges.items[index] = UT_NEW(struct ut_range_stats);
        range->label = label;
        range->gpu = gpu;
        range->counted = tree == UT_COUNTED_TREE;
    }
    return paths->ranges.items[index];
}

/* A name is listed once for the GPU: with its counted ranges, or else those of the highest level.
 */
static bool is_listed(const struct ut_paths *paths, const struct ut_range_stats *range)
{
    if (range->counted)
        return true;
    struct ut_range_stats *const *trees = &paths->ranges.items[index_of(range->label, true, 0)];
    if (trees[UT_COUNTED_TREE])
        return false;
    while (!*trees)
        trees++;
    return *trees == range;
}

static void finish_tree(const struct ut_paths *paths, struct ut_range_node *root)
{
    ut_range_node_sort(root);
    for (const struct ut_range_node *node = root; node; node = ut_range_node_next(node)) {
        struct ut_path *path = node->data;
        if (path && path->range && !is_listed(paths, path->range))
            path->range = NULL;
        if (path && path->range)
            path->range->self_ns += node->self_ns;
    }
}

static int compare_totals(const void *left, const void *right)
{
    const struct ut_range_stats *a = *(struct ut_range_stats *const *)left;
    const struct ut_range_stats *b = *(struct ut_range_stats *const *)right;
    if (a->durations.sum != b->durations.sum)
        return a->durations.sum > b->durations.sum ? -1 : 1;
    return a->label != b->label ? (a->label < b->label ? -1 : 1) : b->gpu - a->gpu;
}

static void list_ranges(struct ut_paths *paths)
{
    struct ut_analysis *analysis = paths->analysis;
    for (size_t i = 0; i < paths->ranges.capacity; i++) {
        struct ut_range_stats *range = paths->ranges.items[i];
        if (range && is_listed(paths, range)) {
            *UT_PUSH(analysis->ranges) = range;
        } else if (range) {
            paths->ranges.items[i] = NULL;
            ut_distribution_fini(&range->durations);
            free(range);
        }
    }
    if (analysis->ranges.count)
        qsort(analysis->ranges.items, analysis->ranges.count, sizeof(struct ut_range_stats *),
              compare_totals);
}

void ut_paths_fini(struct ut_paths *paths)
{
    struct ut_analysis *analysis = paths->analysis;
    finish_tree(paths, &analysis->tree.gpu);
    finish_tree(paths, &analysis->tree.cpu);
    for (size_t level = 0; level < UT_LEVEL_COUNT; level++)
        finish_tree(paths, &analysis->repeated[level].root);
    list_ranges(paths);
    analysis->tree.coarse |= paths->work.coarse;

    for (struct ut_range_node *node = &paths->work.gpu; node; node = ut_range_node_next(node))
        free(node->data);
    ut_range_tree_fini(&paths->work);
    free(paths->ranges.items);
}
