#include "model/range_tree.h"

#include <stdlib.h>

#define MAX_LABEL_MEMORY (16u << 20)

uint32_t ut_range_tree_label(struct ut_range_tree *tree, struct ut_text text)
{
    struct ut_intern *labels = &tree->labels;
    bool full = labels->count >= UT_MAX_LABELS || labels->memory >= MAX_LABEL_MEMORY;
    uint32_t label = full ? ut_intern_find(labels, text) : ut_intern_add(labels, text);
    tree->coarse |= label == UT_OTHER_LABEL;
    return label;
}

struct ut_text ut_range_tree_text(const struct ut_range_tree *tree, uint32_t label)
{
    return label == UT_OTHER_LABEL ? UT_TEXT("(other)") : ut_intern_text(&tree->labels, label);
}

/* Shifted, the addresses of two nodes are further apart than any two labels. */
static uint64_t key_of(const struct ut_range_node *parent, uint32_t label)
{
    _Static_assert(UT_MAX_LABELS < sizeof(*parent) << 11, "a label must fit between two nodes");
    return ((uint64_t)(uintptr_t)parent << 11) + label;
}

struct ut_range_node *ut_range_tree_find(const struct ut_range_tree *tree,
                                         const struct ut_range_node *parent, uint32_t label)
{
    return ut_map_get(&tree->nodes, key_of(parent, label));
}

static struct ut_range_node *add_child(struct ut_range_tree *tree, struct ut_range_node *parent,
                                       uint32_t label)
{
    struct ut_range_node *node = malloc(sizeof(*node));
    if (!node || !ut_map_put(&tree->nodes, key_of(parent, label), node)) {
        free(node);
        return NULL;
    }
    *node = (struct ut_range_node){
        .parent = parent,
        .next_sibling = parent->first_child,
        .label = label,
        .depth = parent->depth + 1,
    };
    parent->first_child = node;
    return node;
}

struct ut_range_node *ut_range_tree_add(struct ut_range_tree *tree, struct ut_range_node *parent,
                                        uint32_t label)
{
    struct ut_range_node *node = ut_range_tree_find(tree, parent, label);
    if (node)
        return node;

    /* A root has room for every label, so the sums by name stay exact. */
    struct ut_range_node *host = parent->depth < UT_MAX_PATH_DEPTH ? parent : parent->parent;
    while (tree->nodes.count >= UT_MAX_PATHS && host->parent)
        host = host->parent;
    if (host != parent) {
        tree->coarse = true;
        node = ut_range_tree_find(tree, host, label);
    }
    return node ? node : add_child(tree, host, label);
}

static bool goes_before(const struct ut_range_node *a, const struct ut_range_node *b)
{
    return a->weight_ns != b->weight_ns ? a->weight_ns > b->weight_ns : a->label < b->label;
}

/* Merge sort, which needs no memory: takes `count` nodes off `*list` and returns them in order. */
static struct ut_range_node *take_sorted(struct ut_range_node **list, size_t count)
{
    struct ut_range_node *first = *list;
    if (count == 1) {
        *list = first->next_sibling;
        first->next_sibling = NULL;
        return first;
    }
    struct ut_range_node *a = take_sorted(list, count / 2);
    struct ut_range_node *b = take_sorted(list, count - count / 2);
    struct ut_range_node **tail = &first;
    while (a && b) {
        struct ut_range_node **next = goes_before(a, b) ? &a : &b;
        *tail = *next;
        tail = &(*tail)->next_sibling;
        *next = *tail;
    }
    *tail = a ? a : b;
    return first;
}

void ut_range_node_sort(struct ut_range_node *node)
{
    size_t count = 0;
    uint64_t below_ns = 0;
    struct ut_range_node *children = node->first_child;
    for (struct ut_range_node *child = children; child; child = child->next_sibling) {
        ut_range_node_sort(child);
        below_ns += child->weight_ns;
        count++;
    }
    node->weight_ns = node->count ? node->total_ns : below_ns;
    if (count)
        node->first_child = take_sorted(&children, count);
}

struct ut_range_node *ut_range_node_next(const struct ut_range_node *node)
{
    if (node->first_child)
        return node->first_child;
    while (node && !node->next_sibling)
        node = node->parent;
    return node ? node->next_sibling : NULL;
}

void ut_range_tree_fini(struct ut_range_tree *tree)
{
    for (size_t i = 0; i < tree->nodes.capacity; i++)
        free(tree->nodes.slots[i].value);
    ut_map_fini(&tree->nodes);
    ut_intern_fini(&tree->labels);
    *tree = (struct ut_range_tree){0};
}
