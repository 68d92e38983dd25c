/* Gathers copies of one event's arguments. Zeroed means empty. */
#pragma once

#include "model/event.h"
#include "read/bounds.h"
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

/* For a list that copies nothing: a cleared argument, whose texts must outlive its use. NULL where
 * it does not fit. End such a list with ut_arg_list_check(). */
static inline struct ut_arg *ut_arg_list_push(struct ut_arg_list *list)
{
    list->past_limit |= list->count == UT_LIMIT_ARGS;
    if (list->past_limit)
        return NULL;
    if (!UT_ARRAY_RESERVE(list->args, list->capacity, list->count + 1)) {
        list->texts.failed = true;
        return NULL;
    }
    list->args[list->count] = (struct ut_arg){.type = U_TRACE_VALUE_TEXT};
    return &list->args[list->count++];
}

/* Appends to the value that was added last. */
void ut_arg_list_extend(struct ut_arg_list *list, struct ut_text more);

/* False, after refusing `input`, where the arguments did not fit. */
bool ut_arg_list_check(struct ut_arg_list *list, struct ut_input *input);

/* The same, and points the arguments at their copies. */
bool ut_arg_list_finish(struct ut_arg_list *list, struct ut_input *input);

void ut_arg_list_fini(struct ut_arg_list *list);
