/* How a time varies over a run, in bounded memory. A step is a frame or a call. Consecutive steps
 * are summed in blocks, which double in length as the run grows. Zeroed means empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define UT_MAX_BLOCKS 512

struct ut_blocks {
    uint64_t *sums;
    uint32_t capacity;
    unsigned shift; /* a block has 1 << shift steps */
};

/* The slow half of ut_blocks_add(). */
void ut_blocks_make_room(struct ut_blocks *blocks, uint64_t step, size_t *budget);

/* Steps may come in any order. Once the bytes in `*budget` are spent, blocks get longer instead of
 * more numerous. */
static inline void ut_blocks_add(struct ut_blocks *blocks, uint64_t step, uint64_t ns,
                                 size_t *budget)
{
    if (step >> blocks->shift >= blocks->capacity)
        ut_blocks_make_room(blocks, step, budget);
    blocks->sums[step >> blocks->shift] += ns;
}

/* The steps from `first` up to, but not including, `end`. Other steps hold no time. */
struct ut_steps {
    uint64_t first, end;
};

/* How many blocks these steps reach into. */
size_t ut_blocks_count(const struct ut_blocks *blocks, struct ut_steps steps);

/* Cuts the steps into `count` nearly equal stretches, and gives the mean time per step of each. A
 * block is never split, so `count` is at most their number. */
void ut_blocks_resample(const struct ut_blocks *blocks, struct ut_steps steps, double *means,
                        size_t count);

void ut_blocks_fini(struct ut_blocks *blocks);
