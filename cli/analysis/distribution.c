#include "analysis/distribution.h"

#include "analysis/memory.h"

#define BUCKETS_PER_OCTAVE (1u << UT_BUCKET_BITS)

/* Fewer values than this take no more room than their buckets would. */
#define ALWAYS_EXACT 256

static void count_in_bucket(struct ut_distribution *distribution, uint64_t value)
{
    uint32_t bucket = ut_bucket_of(value);
    if (bucket - distribution->first_bucket >= distribution->bucket_count) {
        uint32_t first = bucket & ~(BUCKETS_PER_OCTAVE - 1), end = first + BUCKETS_PER_OCTAVE;
        if (distribution->buckets) {
            first = UT_MIN(first, distribution->first_bucket);
            end = UT_MAX(end, distribution->first_bucket + distribution->bucket_count);
        }
        uint32_t *buckets = ut_must(calloc(end - first, sizeof(*buckets)));
        if (distribution->buckets)
            memcpy(buckets + (distribution->first_bucket - first), distribution->buckets,
                   distribution->bucket_count * sizeof(*buckets));
        free(distribution->buckets);
        distribution->buckets = buckets;
        distribution->first_bucket = first;
        distribution->bucket_count = end - first;
    }
    distribution->buckets[bucket - distribution->first_bucket]++;
}

static bool grow_values(struct ut_distribution *distribution, size_t *budget)
{
    uint32_t capacity = UT_MAX(2, distribution->value_capacity * 2);
    if (capacity > ALWAYS_EXACT) {
        size_t cost = distribution->value_capacity * sizeof(uint64_t);
        if (capacity > UT_EXACT_VALUES || cost > *budget)
            return false;
        *budget -= cost;
    }
    distribution->values = ut_must(realloc(distribution->values, capacity * sizeof(uint64_t)));
    distribution->value_capacity = capacity;
    return true;
}

void ut_distribution_store(struct ut_distribution *distribution, uint64_t value, size_t *budget)
{
    if (!distribution->buckets) {
        if (distribution->count < distribution->value_capacity ||
            grow_values(distribution, budget)) {
            distribution->values[distribution->count] = value;
            return;
        }
        for (uint64_t i = 0; i < distribution->count; i++)
            count_in_bucket(distribution, distribution->values[i]);
        *budget += (distribution->value_capacity - ALWAYS_EXACT) * sizeof(uint64_t);
        free(distribution->values);
        distribution->values = NULL;
    }
    count_in_bucket(distribution, value);
}

static uint64_t middle_of(uint32_t bucket)
{
    unsigned shift = UT_MAX(bucket >> UT_BUCKET_BITS, 1) - 1;
    uint64_t lowest = (uint64_t)(bucket - (shift << UT_BUCKET_BITS)) << shift;
    return lowest + (UINT64_C(1) << shift) / 2;
}

static uint64_t percentile(const struct ut_distribution *distribution, unsigned percent)
{
    uint64_t rank = (distribution->count * percent + 99) / 100;
    if (distribution->values)
        return distribution->values[rank - 1];

    uint32_t index = 0;
    for (; index + 1 < distribution->bucket_count && rank > distribution->buckets[index]; index++)
        rank -= distribution->buckets[index];
    uint64_t value = middle_of(distribution->first_bucket + index);
    return UT_MAX(distribution->min, UT_MIN(value, distribution->max));
}

static int compare_values(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

struct ut_percentiles ut_distribution_percentiles(const struct ut_distribution *distribution)
{
    if (!distribution->count)
        return (struct ut_percentiles){.exact = true};
    if (distribution->values)
        qsort(distribution->values, (size_t)distribution->count, sizeof(uint64_t), compare_values);
    return (struct ut_percentiles){
        .min = distribution->min,
        .median = percentile(distribution, 50),
        .p99 = percentile(distribution, 99),
        .max = distribution->max,
        .exact = distribution->values != NULL,
    };
}

void ut_distribution_fini(struct ut_distribution *distribution)
{
    free(distribution->values);
    free(distribution->buckets);
}
