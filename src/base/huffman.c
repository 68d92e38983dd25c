#include "base/huffman.h"

#include <stdbool.h>
#include <stdlib.h>

#define MAX_LENGTH 15

struct node {
    uint32_t weight;
    uint16_t symbol, parent;
};

static int lightest_first(const void *left, const void *right)
{
    const struct node *a = left, *b = right;
    return a->weight != b->weight ? (a->weight > b->weight) - (a->weight < b->weight)
                                  : a->symbol - b->symbol;
}

/* `nodes` starts with the sorted leaves. Parents are made in order of weight too, so the lightest
 * node is always the next leaf or the next parent. Returns false if a code is too long. */
static bool assign_lengths(struct node *nodes, size_t leaves, struct ut_huffman_code *codes)
{
    const size_t root = 2 * leaves - 2;
    for (size_t leaf = 0, inner = leaves, parent = leaves; parent <= root; parent++) {
        nodes[parent].weight = 0;
        for (int i = 0; i < 2; i++) {
            const bool takes_leaf =
                leaf < leaves && (inner == parent || nodes[leaf].weight <= nodes[inner].weight);
            struct node *child = &nodes[takes_leaf ? leaf++ : inner++];
            child->parent = (uint16_t)parent;
            nodes[parent].weight += child->weight;
        }
    }
    uint16_t depths[2 * UT_HUFFMAN_MAX_SYMBOLS] = {0};
    for (size_t i = root; i-- > 0;) {
        depths[i] = depths[nodes[i].parent] + 1;
        if (depths[i] > MAX_LENGTH)
            return false;
        if (i < leaves)
            codes[nodes[i].symbol].length = depths[i];
    }
    return true;
}

/* The format fixes the codes: shorter ones come first, and equal ones in the order of symbols. */
static void assign_bits(struct ut_huffman_code *codes, size_t symbol_count)
{
    for (unsigned length = 1, next = 0; length <= MAX_LENGTH; length++, next <<= 1) {
        for (size_t i = 0; i < symbol_count; i++) {
            if (codes[i].length == length)
                codes[i].bits = ut_huffman_reverse(next++, length);
        }
    }
}

void ut_huffman_build(const uint32_t *counts, size_t symbol_count, struct ut_huffman_code *codes)
{
    struct node nodes[2 * UT_HUFFMAN_MAX_SYMBOLS] = {0};
    size_t leaves = 0;
    for (size_t i = 0; i < symbol_count; i++) {
        codes[i] = (struct ut_huffman_code){0};
        if (counts[i])
            nodes[leaves++] = (struct node){.weight = counts[i], .symbol = (uint16_t)i};
    }
    qsort(nodes, leaves, sizeof(nodes[0]), lightest_first);
    /* Halving the weights keeps their order and makes the tree flatter. */
    while (leaves >= 2 && !assign_lengths(nodes, leaves, codes)) {
        for (size_t i = 0; i < leaves; i++)
            nodes[i].weight = nodes[i].weight / 2 + 1;
    }
    assign_bits(codes, symbol_count);
}
