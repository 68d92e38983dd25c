#include "model/packed_args.h"

#include <assert.h>

/* Without a schema, a text argument is its name and its value, as the first release stored it. A
 * number starts with this instead, whose first word is too large to be the size of a name. */
struct number_header {
    uint16_t type_and_unit; /* the unit is the high byte */
    uint16_t marker;
    struct ut_notation notation;
};
static_assert(sizeof(struct number_header) == 8, "one layout for all programs");

#define NUMBER_MARKER UINT16_MAX

static bool is_text(const struct ut_arg *arg)
{
    return arg->type == U_TRACE_VALUE_TEXT;
}

size_t ut_packed_args_size(const struct ut_schema *schema, const struct ut_arg *args,
                           uint32_t count)
{
    size_t size = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct ut_arg *arg = &args[i];
        size += is_text(arg) ? sizeof(uint32_t) + arg->value.size : sizeof(arg->number);
        if (!schema)
            size += (is_text(arg) ? 0 : sizeof(struct number_header)) + sizeof(uint32_t) +
                    arg->name.size;
    }
    return size;
}

static char *pack_description(char *at, const struct ut_arg *arg)
{
    if (!is_text(arg)) {
        const struct number_header header = {(uint16_t)(arg->unit << 8 | arg->type), NUMBER_MARKER,
                                             arg->notation};
        at = mempcpy(at, &header, sizeof(header));
    }
    return ut_pack_text(at, arg->name);
}

char *ut_pack_args(char *at, const struct ut_schema *schema, const struct ut_arg *args,
                   uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct ut_arg *arg = &args[i];
        if (!schema)
            at = pack_description(at, arg);
        at = is_text(arg) ? ut_pack_text(at, arg->value)
                          : mempcpy(at, &arg->number, sizeof(arg->number));
    }
    return at;
}

static bool unpack_description(struct ut_text *bytes, struct ut_arg *arg)
{
    *arg = (struct ut_arg){.type = U_TRACE_VALUE_TEXT};
    struct number_header header;
    struct ut_text after_header = *bytes;
    if (ut_unpack(&after_header, &header, sizeof(header)) && header.marker == NUMBER_MARKER) {
        const unsigned type = header.type_and_unit & UINT8_MAX;
        if (type > U_TRACE_VALUE_BOOL)
            return false;
        arg->type = type;
        arg->unit = ut_checked_unit(header.type_and_unit >> 8);
        arg->notation = header.notation;
        *bytes = after_header;
    }
    return ut_unpack_text(bytes, &arg->name);
}

bool ut_unpack_args(struct ut_text *bytes, const struct ut_schema *schema, struct ut_arg *args,
                    uint32_t count)
{
    struct ut_text rest = *bytes;
    for (uint32_t i = 0; i < count; i++) {
        struct ut_arg *arg = &args[i];
        if (schema)
            *arg = schema->args[i];
        else if (!unpack_description(&rest, arg))
            return false;
        if (is_text(arg) ? !ut_unpack_text(&rest, &arg->value)
                         : !ut_unpack(&rest, &arg->number, sizeof(arg->number)))
            return false;
    }
    *bytes = rest;
    return true;
}
