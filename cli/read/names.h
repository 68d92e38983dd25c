/* Gives names their ids, in bounded memory. */
#pragma once

#include "base/intern.h"
#include "model/event.h"
#include "read/bounds.h"

/* The result borrows `text`. Its id is 0 for a new name once the table is full. */
static inline struct ut_name ut_name_of(struct ut_intern *names, struct ut_text text)
{
    bool has_room = names->memory < UT_LIMIT_NAMES;
    return (struct ut_name){text,
                            has_room ? ut_intern_add(names, text) : ut_intern_find(names, text)};
}
