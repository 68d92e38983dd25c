#include "model/arg.h"

static bool has_text(const struct ut_arg *arg)
{
    return arg->type == U_TRACE_VALUE_TEXT || arg->value.size;
}

void ut_arg_append(struct ut_bytes *out, const struct ut_arg *arg)
{
    if (has_text(arg))
        ut_bytes_append(out, arg->value.data, arg->value.size);
    else
        ut_notation_print(out, arg->notation, arg->type, arg->number);
}

struct ut_text ut_arg_text(const struct ut_arg *arg, struct ut_bytes *scratch)
{
    if (has_text(arg))
        return arg->value;
    ut_bytes_clear(scratch);
    ut_arg_append(scratch, arg);
    return scratch->failed ? UT_TEXT("") : ut_bytes_text(scratch);
}

bool ut_arg_number(const struct ut_arg *arg, double *value)
{
    if (arg->type == U_TRACE_VALUE_TEXT)
        return false;
    if (arg->type == U_TRACE_VALUE_REAL)
        *value = arg->number.real;
    else if (arg->type == U_TRACE_VALUE_INT)
        *value = (double)arg->number.sint;
    else
        *value = (double)arg->number.uint;
    return true;
}

const struct ut_arg *ut_arg_find(const struct ut_arg *args, uint32_t count, struct ut_text name)
{
    for (uint32_t i = 0; i < count; i++) {
        if (ut_text_equal(args[i].name, name))
            return &args[i];
    }
    return NULL;
}
