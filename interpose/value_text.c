#include "interpose/value_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void append(struct ut_value_text *shown, char separator, const char *name)
{
    size_t size = strlen(shown->text);
    if (size && size + 1 < sizeof(shown->text))
        shown->text[size++] = separator;
    const size_t length = strnlen(name, sizeof(shown->text) - size - 1);
    memcpy(shown->text + size, name, length);
    shown->text[size + length] = '\0';
}

static void append_name(struct ut_value_text *shown, char separator, uint64_t value,
                        ut_name_of_value name_of, bool is_bit)
{
    char number[24];
    const char *name = name_of(value);
    if (!name)
        snprintf(number, sizeof(number), is_bit ? "0x%" PRIx64 : "%" PRIu64, value);
    append(shown, separator, name ? name : number);
}

/* Writes only the first bytes, since clearing all of the text would cost more than the rest. */
static void start(struct ut_value_text *shown, bool is_empty)
{
    shown->text[0] = '\0';
    if (is_empty)
        append(shown, 0, "NONE");
}

struct ut_value_text ut_enum_text(uint32_t value, ut_name_of_value name_of)
{
    struct ut_value_text shown;
    start(&shown, false);
    append_name(&shown, 0, value, name_of, false);
    return shown;
}

struct ut_value_text ut_mask_text(uint64_t mask, ut_name_of_value name_of)
{
    struct ut_value_text shown;
    start(&shown, mask == 0);
    for (; mask; mask &= mask - 1)
        append_name(&shown, '|', mask & -mask, name_of, true);
    return shown;
}

struct ut_value_text ut_enum_list_text(const uint32_t *values, uint32_t count,
                                       ut_name_of_value name_of)
{
    struct ut_value_text shown;
    start(&shown, count == 0);
    for (uint32_t i = 0; i < count; i++)
        append_name(&shown, '+', values[i], name_of, false);
    return shown;
}

struct ut_value_text ut_indirect_text(int64_t value, bool captured)
{
    struct ut_value_text shown;
    if (captured)
        snprintf(shown.text, sizeof(shown.text), "%" PRId64, value);
    else
        memcpy(shown.text, "?", sizeof("?"));
    return shown;
}
