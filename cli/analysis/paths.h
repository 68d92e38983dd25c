/* Finds what a span is summed into: its path in a tree, the figures of its name, and its hotspot.
 *
 * GPU ranges are nested in a private tree whose labels are kinds of work, and so tell shaders and
 * sizes apart. Each of its nodes stands for one node in the analysis's tree, and for one hotspot.
 */
#pragma once

#include "analysis/results.h"

/* Set `analysis`; zero the rest. */
struct ut_paths {
    struct ut_analysis *analysis;
    struct ut_range_tree work;
    UT_VECTOR(struct ut_range_stats *) ranges; /* by label and tree */
    uint32_t count;
};

/* The trees that GPU ranges go into: that of a level which repeats another, or the counted one. */
#define UT_COUNTED_TREE UT_LEVEL_COUNT

/* What the `data` of a node of `work` points to. */
struct ut_work_place {
    struct ut_range_node *nodes[UT_COUNTED_TREE + 1];
    struct ut_hotspot *hotspot;
};

/* The slow halves of the next two functions. */
struct ut_work_place *ut_paths_place_work(struct ut_paths *paths, struct ut_range_node *work,
                                          unsigned tree);
struct ut_path *ut_paths_add(struct ut_paths *paths, struct ut_range_node *node, bool gpu);

/* The result has the node of `tree`, and for the counted tree the hotspot. */
static inline struct ut_work_place *ut_place_of_work(struct ut_paths *paths,
                                                     struct ut_range_node *work, unsigned tree)
{
    struct ut_work_place *place = work->data;
    return place && place->nodes[tree] ? place : ut_paths_place_work(paths, work, tree);
}

/* Of a node in one of the analysis's trees. */
static inline struct ut_path *ut_path_of(struct ut_paths *paths, struct ut_range_node *node,
                                         bool gpu)
{
    return node->data ? node->data : ut_paths_add(paths, node, gpu);
}

/* Finds or adds the figures of a name. CPU scopes are in the counted tree. */
struct ut_range_stats *ut_paths_range(struct ut_paths *paths, uint32_t label, bool gpu,
                                      unsigned tree);

/* Sorts the analysis's trees and ranges, and frees what is private. */
void ut_paths_fini(struct ut_paths *paths);
