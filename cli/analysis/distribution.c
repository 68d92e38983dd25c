#include "analysis/distribution.h"

#define BUCKETS_PER_OCTAVE (1u << UT_BUCKET_BITS)

/* Fewer values than this are always kept: their buckets would be no smaller. */
#define ALWAYS_EXACT 64

static void widen_to(struct ut_distribution *distribution, uint32_t bucket)
{
    uint32_t first = bucket & ~(BUCKETS_PER_OCTAVE - 1), end = first + BUCKETS_PER_OCTAVE;
    if (distribution->buckets) {
        first = UT_MIN(first, distribution->first_bucket);
        end = UT_MAX(end, distribution->first_bucket + distribution->bucket_count);
    }
    uint8_t *buckets = ut_must(calloc(end - first, 1));
    if (distribution->buckets)
        memcpy(buckets + (distribution->first_bucket - first), distribution->buckets,
               distribution->bucket_count);
    free(distribution->buckets);
    distribution->buckets = buckets;
    distribution->first_bucket = first;
    distribution->bucket_count = end - first;
}

static struct ut_carry *find_carry(const struct ut_distribution *distribution, uint32_t bucket)
{
    for (size_t i = 0; i < distribution->carries.count; i++) {
        if (distribution->carries.items[i].bucket == bucket)
            return &distribution->carries.items[i];
    }
    return NULL;
}

static void count_in_bucket(struct ut_distribution *distribution, uint64_t value)
{
    uint32_t bucket = ut_bucket_of(value);
    if (!distribution->buckets || bucket - distribution->first_bucket >= distribution->bucket_count)
        widen_to(distribution, bucket);
    if (++distribution->buckets[bucket - distribution->first_bucket])
        return;

    struct ut_carry *carry = find_carry(distribution, bucket);
    if (!carry) {
        carry = UT_PUSH(distribution->carries);
        *carry = (struct ut_carry){.bucket = bucket};
    }
    carry->count += UINT8_MAX + 1;
}

static uint64_t count_of(const struct ut_distribution *distribution, uint32_t index)
{
    const struct ut_carry *carry = find_carry(distribution, distribution->first_bucket + index);
    return distribution->buckets[index] + (carry ? carry->count : 0);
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
    for (uint64_t seen = count_of(distribution, 0); seen < rank;)
        seen += count_of(distribution, ++index);
    uint64_t value = middle_of(distribution->first_bucket + index);
    return UT_MAX(distribution->min, UT_MIN(value, distribution->max));
}

static int compare_values(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

uint64_t ut_distribution_percentile(const struct ut_distribution *distribution, unsigned percent)
{
    if (!distribution->count)
        return 0;
    if (distribution->values)
        qsort(distribution->values, (size_t)distribution->count, sizeof(uint64_t), compare_values);
    return percentile(distribution, percent);
}

struct ut_percentiles ut_distribution_percentiles(const struct ut_distribution *distribution)
{
    if (!distribution->count)
        return (struct ut_percentiles){.exact = true};
    uint64_t median = ut_distribution_percentile(distribution, 50);
    return (struct ut_percentiles){
        .min = distribution->min,
        .median = median,
        .p99 = percentile(distribution, 99),
        .max = distribution->max,
        .exact = distribution->values != NULL,
    };
}

void ut_distribution_fini(struct ut_distribution *distribution)
{
    free(distribution->values);
    free(distribution->buckets);
    free(distribution->carries.items);
}
