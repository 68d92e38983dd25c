/* Allocation for the analysis. Its memory is bounded, so running out of it ends the command. */
#pragma once

#include <stdlib.h>

#include "base/bytes.h"

/* Says so and exits. */
_Noreturn void ut_out_of_memory(void);

static inline void *ut_must(void *allocated)
{
    if (UT_UNLIKELY(!allocated))
        ut_out_of_memory();
    return allocated;
}

#define UT_NEW(type) ((type *)ut_must(calloc(1, sizeof(type))))

/* A growing array. Zeroed means empty; free `items` to end it. */
#define UT_VECTOR(type)         \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

#define UT_RESERVE(vector, wanted) \
    (UT_ARRAY_RESERVE((vector).items, (vector).capacity, wanted) ? (void)0 : ut_out_of_memory())

/* Gives an empty vector exactly this much room, for a kind of which there may be very many. */
#define UT_START_SMALL(vector, room) \
    ((vector).capacity = (room), (vector).items = ut_must(calloc(room, sizeof((vector).items[0]))))

/* Adds an item and gives its address. */
#define UT_PUSH(vector) (UT_RESERVE(vector, (vector).count + 1), &(vector).items[(vector).count++])

#define UT_DROP_FIRST(vector, dropped)                           \
    do {                                                         \
        size_t gone = (dropped);                                 \
        (vector).count -= gone;                                  \
        if (gone)                                                \
            memmove((vector).items, (vector).items + gone,       \
                    (vector).count * sizeof((vector).items[0])); \
    } while (0)

/* Gives back the room of a vector that was once large. */
#define UT_SHRINK(vector)                    \
    ((vector).capacity = (vector).count + 1, \
     (vector).items =                        \
         ut_must(realloc((vector).items, (vector).capacity * sizeof((vector).items[0]))))
