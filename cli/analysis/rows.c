#include "analysis/rows.h"

static struct ut_sums sums_of(const struct ut_range_node *node, bool steady)
{
    const struct ut_path *path = node->data;
    if (!steady)
        return (struct ut_sums){node->count, node->total_ns, node->self_ns};
    return path ? path->steady : (struct ut_sums){0};
}

static uint64_t charged_ns(const struct ut_range_node *node, bool steady)
{
    uint64_t sum_ns = sums_of(node, steady).self_ns;
    for (node = node->first_child; node; node = node->next_sibling)
        sum_ns += charged_ns(node, steady);
    return sum_ns;
}

static int compare_orders(const void *left, const void *right)
{
    const struct ut_row *a = left, *b = right;
    return (a->order > b->order) - (a->order < b->order);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct ut_row *a = left, *b = right;
    return a->charged_ns != b->charged_ns ? (a->charged_ns > b->charged_ns ? -1 : 1)
                                          : compare_orders(a, b);
}

/* A path with no range at or below it gets no row. */
static void add_rows(struct ut_rows *rows, const struct ut_range_node *parent, bool steady)
{
    UT_VECTOR(struct ut_row) children = {0};
    for (const struct ut_range_node *node = parent->first_child; node; node = node->next_sibling) {
        struct ut_row row = {node, sums_of(node, steady), charged_ns(node, steady), children.count};
        *UT_PUSH(children) = row;
    }
    if (children.count)
        qsort(children.items, children.count, sizeof(struct ut_row), compare_ranks);

    for (size_t i = 0; i < children.count; i++) {
        struct ut_row row = children.items[i];
        row.order = rows->list.count;
        *UT_PUSH(rows->list) = row;
        add_rows(rows, row.node, steady);
        if (!row.sums.count && rows->list.count == row.order + 1)
            rows->list.count--;
    }
    free(children.items);
}

struct ut_rows ut_find_rows(const struct ut_range_node *root, size_t limit, bool steady)
{
    struct ut_rows rows = {.whole_ns = charged_ns(root, steady)};
    add_rows(&rows, root, steady);
    if (rows.list.count > limit) {
        qsort(rows.list.items, rows.list.count, sizeof(struct ut_row), compare_ranks);
        rows.hidden = rows.list.count - limit;
        rows.list.count = limit;
        qsort(rows.list.items, limit, sizeof(struct ut_row), compare_orders);
    }
    return rows;
}
