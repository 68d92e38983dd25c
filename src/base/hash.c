#include "base/hash.h"

#include <string.h>

uint64_t ut_hash_bytes(const void *data, size_t size, uint64_t seed)
{
    const unsigned char *bytes = data;
    uint64_t hash = seed ^ (size + 1) * UINT64_C(0x9e3779b97f4a7c15);
    uint64_t word;
    for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
        memcpy(&word, bytes, sizeof(word));
        hash = ut_hash_number(hash ^ word);
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | bytes[size - 1];
    return ut_hash_number(hash ^ word);
}
