#include "model/arg.h"

#include "base/digits.h"

static bool has_text(const struct ut_arg *arg)
{
    return arg->type == U_TRACE_VALUE_TEXT || arg->value.size;
}

static void append_integer(struct ut_bytes *out, uint64_t magnitude, bool is_negative)
{
    char *at = ut_bytes_room(out, UT_DIGITS_ROOM + 1);
    if (!at)
        return;
    *at = '-';
    out->size = (size_t)(ut_digits_decimal(at + is_negative, magnitude) - out->data);
}

void ut_arg_append(struct ut_bytes *out, const struct ut_arg *arg)
{
    const union ut_number number = arg->number;
    if (has_text(arg)) {
        ut_bytes_append(out, arg->value.data, arg->value.size);
    } else if (arg->format) {
        ut_format_apply(arg->format, &(union ut_format_value){number.uint}, out);
    } else if (arg->type == U_TRACE_VALUE_REAL) {
        ut_bytes_printf(out, "%.15g", number.real);
    } else if (arg->type == U_TRACE_VALUE_BOOL) {
        const struct ut_text word = number.uint ? UT_TEXT("true") : UT_TEXT("false");
        ut_bytes_append(out, word.data, word.size);
    } else {
        const bool is_negative = arg->type == U_TRACE_VALUE_INT && number.sint < 0;
        append_integer(out, is_negative ? -number.uint : number.uint, is_negative);
    }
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
