#include "read/arg_list.h"

#include <inttypes.h>
#include <stdlib.h>

static void append(struct ut_arg_list *list, struct ut_text text)
{
    if (list->texts.size + text.size > UT_LIMIT_ARGS_SIZE)
        list->past_limit = true;
    else
        ut_bytes_append(&list->texts, text.data, text.size);
}

void ut_arg_list_add(struct ut_arg_list *list, struct ut_text name, struct ut_text value)
{
    struct ut_arg *arg = ut_arg_list_push(list);
    if (!arg)
        return;
    arg->name = name;
    arg->value = value;
    append(list, name);
    append(list, value);
}

void ut_arg_list_extend(struct ut_arg_list *list, struct ut_text more)
{
    if (list->count) {
        list->args[list->count - 1].value.size += more.size;
        append(list, more);
    }
}

bool ut_arg_list_check(struct ut_arg_list *list, struct ut_input *input)
{
    if (list->texts.failed)
        return ut_input_out_of_memory(input);
    if (list->past_limit) {
        return ut_input_fail(
            input, "an event near byte %" PRIu64 " is past the limit of %d arguments or 80 MiB",
            ut_input_offset(input), UT_LIMIT_ARGS);
    }
    return true;
}

bool ut_arg_list_finish(struct ut_arg_list *list, struct ut_input *input)
{
    if (!ut_arg_list_check(list, input))
        return false;
    const char *next = list->texts.data ? list->texts.data : "";
    for (size_t i = 0; i < list->count; i++) {
        struct ut_arg *arg = &list->args[i];
        arg->name.data = next;
        arg->value.data = next + arg->name.size;
        next = arg->value.data + arg->value.size;
    }
    return true;
}

void ut_arg_list_fini(struct ut_arg_list *list)
{
    free(list->args);
    ut_bytes_fini(&list->texts);
}
