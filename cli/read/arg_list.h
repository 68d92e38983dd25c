/* Gathers copies of one event's arguments. Zeroed means empty. */
#pragma once

#include "model/event.h"
#include "read/input.h"

struct ut_arg_list {
    struct ut_arg *args; /* usable after ut_arg_list_finish() */
    size_t count, capacity;
    struct ut_bytes texts;
    bool past_limit;
};

static inline void ut_arg_list_clear(struct ut_arg_list *list)
{
    list->count = 0;
    list->past_limit = false;
    ut_bytes_clear(&list->texts);
}

void ut_arg_list_add(struct ut_arg_list *list, struct ut_text name, struct ut_text value);

/* Appends to the value that was added last. */
void ut_arg_list_extend(struct ut_arg_list *list, struct ut_text more);

/* False, after refusing `input`, where the arguments did not fit. */
bool ut_arg_list_finish(struct ut_arg_list *list, struct ut_input *input);

void ut_arg_list_fini(struct ut_arg_list *list);
