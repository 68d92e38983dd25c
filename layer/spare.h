/* One record set aside, so that a failed allocation of ours does not fail the program's call. */
#pragma once

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"

struct ut_layer_spare {
    void *record;
    size_t size;
    atomic_bool taken;
};

/* Zeroed; NULL when memory has run out and the spare is taken too. Thread safe. */
static inline void *ut_layer_spare_allocate(struct ut_layer_spare *spare)
{
    void *record = calloc(1, spare->size);
    if (record || atomic_exchange(&spare->taken, true))
        return record;
    UT_LOG_ONCE("out of memory: the Vulkan layer is using its reserve");
    return memset(spare->record, 0, spare->size);
}

static inline void ut_layer_spare_free(struct ut_layer_spare *spare, void *record)
{
    if (record == spare->record)
        atomic_store(&spare->taken, false);
    else
        free(record);
}
