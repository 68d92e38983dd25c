/* Percentiles of durations, in bounded memory. Zeroed means empty.
 *
 * Values are kept as they are while `*budget` (bytes, shared among distributions) lasts, up to
 * UT_EXACT_VALUES of them. After that they are counted in buckets whose middle is within 0.8% of
 * every value in them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analysis/memory.h"

#define UT_EXACT_VALUES 16384
#define UT_BUCKET_BITS 6

struct ut_carry {
    uint32_t bucket;
    uint64_t count;
};

struct ut_distribution {
    uint64_t count, sum, min, max;
    uint64_t *values; /* NULL once there are buckets */
    /* A byte each, so that very many names take little room. What overflows is in `carries`. */
    uint8_t *buckets;
    UT_VECTOR(struct ut_carry) carries;
    uint32_t value_capacity, first_bucket, bucket_count;
};

static inline uint32_t ut_bucket_of(uint64_t value)
{
    unsigned shift = 63 - UT_BUCKET_BITS - (unsigned)__builtin_clzll(value | 1u << UT_BUCKET_BITS);
    return (shift << UT_BUCKET_BITS) + (uint32_t)(value >> shift);
}

/* The slow half of ut_distribution_add(). */
void ut_distribution_store(struct ut_distribution *distribution, uint64_t value, size_t *budget);

static inline void ut_distribution_add(struct ut_distribution *distribution, uint64_t value,
                                       size_t *budget)
{
    uint32_t index = ut_bucket_of(value) - distribution->first_bucket;
    if (index < distribution->bucket_count && distribution->buckets[index] < UINT8_MAX)
        distribution->buckets[index]++;
    else
        ut_distribution_store(distribution, value, budget);
    distribution->min = distribution->count ? UT_MIN(distribution->min, value) : value;
    distribution->max = UT_MAX(distribution->max, value);
    distribution->sum += value;
    distribution->count++;
}

struct ut_percentiles {
    uint64_t min, median, p99, max;
    bool exact;
};

/* By nearest rank; all 0 for an empty distribution. May reorder its values. */
struct ut_percentiles ut_distribution_percentiles(const struct ut_distribution *distribution);

/* Any other percentile, in the same way. */
uint64_t ut_distribution_percentile(const struct ut_distribution *distribution, unsigned percent);

void ut_distribution_fini(struct ut_distribution *distribution);
