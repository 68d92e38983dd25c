/* Builds the Huffman codes of the deflate format (RFC 1951). Thread safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define UT_HUFFMAN_MAX_SYMBOLS 286

struct ut_huffman_code {
    uint16_t bits;   /* in the order of writing, from the lowest */
    uint16_t length; /* at most 15; 0 for a symbol that is not used */
};

/* Fills in `codes` from how often each symbol occurs. At least two symbols must occur. */
void ut_huffman_build(const uint32_t *counts, size_t symbol_count, struct ut_huffman_code *codes);

/* Deflate writes a code from its highest bit, and all else from the lowest. */
static inline uint16_t ut_huffman_reverse(unsigned code, unsigned length)
{
    unsigned reversed = 0;
    for (; length; length--, code >>= 1)
        reversed = reversed << 1 | (code & 1);
    return (uint16_t)reversed;
}
