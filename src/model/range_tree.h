/* Time spent in ranges, summed by path. Memory is bounded, and an allocation that fails only makes
 * the tree coarser. Zeroed means empty. Not thread safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/intern.h"
#include "base/map.h"

#define UT_MAX_LABELS 50000
#define UT_MAX_PATHS 100000
#define UT_MAX_PATH_DEPTH 128

/* Stands for every text past the limits. */
#define UT_OTHER_LABEL 0

struct ut_range_node {
    struct ut_range_node *parent, *first_child, *next_sibling;
    struct ut_range_node *recent_child; /* the last that was looked up, which is often the next */
    uint32_t label;
    uint32_t depth; /* 1 for a child of a root */
    uint64_t count, total_ns;
    uint64_t self_ns;   /* the part of the total that is charged to no other range */
    uint64_t weight_ns; /* after sorting: the total, or its children's where it never finished */
    void *data;         /* the caller's, who frees it */
};

struct ut_range_tree {
    struct ut_range_node gpu, cpu; /* the roots, which stand for no range */
    struct ut_intern labels;
    struct ut_map nodes; /* every node but the roots */
    size_t held;         /* how many ranges the nestings of this tree are holding back */
    bool coarse;         /* a limit was reached: some names or paths were merged */
};

/* The number of a range's name, with any arguments that it is grouped by. Copies the text. */
uint32_t ut_range_tree_label(struct ut_range_tree *tree, struct ut_text text);

/* Owned by the tree, and followed by a NUL. */
struct ut_text ut_range_tree_text(const struct ut_range_tree *tree, uint32_t label);

/* NULL where there is none. */
struct ut_range_node *ut_range_tree_find(const struct ut_range_tree *tree,
                                         const struct ut_range_node *parent, uint32_t label);

/* The slow half of ut_range_tree_child(). */
struct ut_range_node *ut_range_tree_add(struct ut_range_tree *tree, struct ut_range_node *parent,
                                        uint32_t label);

/* Finds or adds a node. Past a limit it has another parent. NULL when memory runs out. */
static inline struct ut_range_node *
ut_range_tree_child(struct ut_range_tree *tree, struct ut_range_node *parent, uint32_t label)
{
    if (!parent->recent_child || parent->recent_child->label != label)
        parent->recent_child = ut_range_tree_add(tree, parent, label);
    return parent->recent_child;
}

static inline void ut_range_node_add(struct ut_range_node *node, uint64_t total_ns,
                                     uint64_t self_ns)
{
    node->count++;
    node->total_ns += total_ns;
    node->self_ns += self_ns;
}

/* Sets the weights at and below `node`, and orders children by them, heaviest first. */
void ut_range_node_sort(struct ut_range_node *node);

/* Walks a tree, parents first: start with a root, and stop at NULL. */
struct ut_range_node *ut_range_node_next(const struct ut_range_node *node);

/* Leaves it empty and usable. */
void ut_range_tree_fini(struct ut_range_tree *tree);
