/* Fast hashes that are the same in every run and process. Not for secrets. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

/* Scatters the bits of a number; no two numbers give the same result. */
static inline uint64_t ut_hash_number(uint64_t value)
{
    value = (value ^ value >> 32) * 0xd6e8feb86659fd93u;
    value = (value ^ value >> 32) * 0xd6e8feb86659fd93u;
    return value ^ value >> 32;
}

UT_BEGIN_SHARED

/* Pass an earlier result as `seed` to hash several pieces. */
uint64_t ut_hash_bytes(const void *data, size_t size, uint64_t seed);

UT_END_SHARED
