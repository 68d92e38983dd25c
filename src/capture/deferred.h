/* Records that are put into time order before they are decoded: those of fibers and coroutines. A
 * fiber moves between threads, and the reader takes one thread's chunk at a time, so it may meet a
 * fiber's later records first. Zeroed means empty. Not thread safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/bytes.h"

/* The fiber that a thread is running. */
struct ut_fiber {
    uint64_t id;   /* the program's; 0 where it has announced none */
    uint32_t name; /* an id in the stream's names, or 0 */
};

struct ut_deferred_record {
    uint64_t ticks;
    struct ut_fiber fiber;
    uint32_t offset, size; /* in the queue's bytes */
    bool has_waited;       /* through an earlier call of ut_deferred_take() */
};

struct ut_deferred {
    struct ut_deferred_record *records;
    size_t count, capacity;
    struct ut_bytes bytes;
};

/* Copies a record, whose size is a multiple of 8. False when memory runs out. */
bool ut_deferred_add(struct ut_deferred *queue, struct ut_fiber fiber, struct ut_text record);

/* Removes the records from before the stamp `pass_start`, and passes them to `decode` in time
 * order.
 *
 * `pass_start` is from just before the reader listed the chunks. Whatever a fiber did before such a
 * record was published by then, and so has been read. Later records wait for the next call, but no
 * longer, since their stamps may be damaged. Returns how many it passed on. */
size_t ut_deferred_take(struct ut_deferred *queue, uint64_t pass_start,
                        void (*decode)(void *context, struct ut_fiber fiber, struct ut_text record),
                        void *context);

void ut_deferred_fini(struct ut_deferred *queue);
