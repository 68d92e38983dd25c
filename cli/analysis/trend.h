/* How a value that holds between its samples varies over time, in fixed memory: its least and its
 * most in each block of time. The blocks double in length as the run grows. Zeroed means empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define UT_TREND_BLOCKS 128

struct ut_trend {
    uint64_t start_ns;
    unsigned shift; /* a block lasts 1 << shift nanoseconds */
    size_t count;   /* of the blocks in use */
    double last;
    double least[UT_TREND_BLOCKS], most[UT_TREND_BLOCKS];
};

/* A sample that is older than the last block counts in that block. */
void ut_trend_add(struct ut_trend *trend, uint64_t time_ns, double value);

/* How much the value gains in a second if it is still growing at `end_ns`, and otherwise 0. */
double ut_trend_growth(const struct ut_trend *trend, uint64_t end_ns);
