#include "diff/blocks.h"

#include "analysis/memory.h"

#define FIRST_CAPACITY 16

static void grow(struct ut_blocks *blocks, size_t *budget)
{
    uint32_t added = blocks->capacity ? blocks->capacity : FIRST_CAPACITY;
    blocks->sums = ut_must(realloc(blocks->sums, (blocks->capacity + added) * sizeof(uint64_t)));
    memset(blocks->sums + blocks->capacity, 0, added * sizeof(uint64_t));
    blocks->capacity += added;
    *budget -= UT_MIN(*budget, added * sizeof(uint64_t));
}

static void merge_pairs(struct ut_blocks *blocks)
{
    uint64_t *sums = blocks->sums;
    for (size_t i = 0; i < blocks->capacity; i++)
        sums[i] = 2 * i < blocks->capacity ? sums[2 * i] + sums[2 * i + 1] : 0;
    blocks->shift++;
}

void ut_blocks_make_room(struct ut_blocks *blocks, uint64_t step, size_t *budget)
{
    while (step >> blocks->shift >= blocks->capacity) {
        if (!blocks->capacity || (blocks->capacity < UT_MAX_BLOCKS && *budget))
            grow(blocks, budget);
        else
            merge_pairs(blocks);
    }
}

size_t ut_blocks_count(const struct ut_blocks *blocks, struct ut_steps steps)
{
    if (steps.end <= steps.first)
        return 0;
    uint64_t count = ((steps.end - 1) >> blocks->shift) - (steps.first >> blocks->shift) + 1;
    return (size_t)UT_MIN(count, SIZE_MAX);
}

void ut_blocks_resample(const struct ut_blocks *blocks, struct ut_steps steps, double *means,
                        size_t count)
{
    uint64_t first = steps.first >> blocks->shift, block_count = ut_blocks_count(blocks, steps);
    for (size_t i = 0; i < count; i++) {
        uint64_t from = first + i * block_count / count;
        uint64_t until = first + (i + 1) * block_count / count;
        double sum = 0;
        for (uint64_t block = from; block < UT_MIN(until, blocks->capacity); block++)
            sum += (double)blocks->sums[block];
        means[i] = sum / (double)(UT_MIN(until << blocks->shift, steps.end) -
                                  UT_MAX(from << blocks->shift, steps.first));
    }
}

void ut_blocks_fini(struct ut_blocks *blocks)
{
    free(blocks->sums);
    *blocks = (struct ut_blocks){0};
}
