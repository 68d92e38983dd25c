/* One statically allocated record to fall back on, so that running out of memory in the interposer
 * does not fail the program's call. Thread safe. */
#pragma once

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"

struct ut_reserve {
    void *record;
    size_t size;
    atomic_bool in_use;
};

/* Returns a zeroed record, or NULL when memory has run out and the reserve is in use too. */
static inline void *ut_reserve_allocate(struct ut_reserve *reserve)
{
    void *record = calloc(1, reserve->size);
    if (record || atomic_exchange(&reserve->in_use, true))
        return record;
    UT_LOG_ONCE("out of memory: using the reserve that keeps the program's calls working");
    return memset(reserve->record, 0, reserve->size);
}

static inline void ut_reserve_free(struct ut_reserve *reserve, void *record)
{
    if (record == reserve->record)
        atomic_store(&reserve->in_use, false);
    else
        free(record);
}
