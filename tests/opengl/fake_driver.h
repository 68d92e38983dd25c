/* What a program can do to the made-up driver, through eglGetProcAddress("fakeDriver"). */
#pragma once

#include <stdbool.h>

struct fake_driver {
    int counter_bits;
    bool is_disjoint, is_lost;
    bool is_busy;   /* no query becomes available */
    unsigned waits; /* how often a result was read before it was available */
};
