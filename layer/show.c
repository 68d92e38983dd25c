#include "show.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A list that outgrows the room is cut. */
static void append(struct ut_layer_shown *shown, char separator, const char *name)
{
    size_t size = strlen(shown->text);
    if (size && size + 1 < sizeof(shown->text))
        shown->text[size++] = separator;
    const size_t length = strnlen(name, sizeof(shown->text) - size - 1);
    memcpy(shown->text + size, name, length);
    shown->text[size + length] = '\0';
}

static void append_name(struct ut_layer_shown *shown, char separator, uint64_t value,
                        ut_layer_namer name_of, bool is_bit)
{
    char number[24];
    const char *name = name_of(value);
    if (!name)
        snprintf(number, sizeof(number), is_bit ? "0x%" PRIx64 : "%" PRIu64, value);
    append(shown, separator, name ? name : number);
}

/* Clears only what is read. */
static void start(struct ut_layer_shown *shown, bool is_empty)
{
    shown->text[0] = '\0';
    if (is_empty)
        append(shown, 0, "NONE");
}

struct ut_layer_shown ut_layer_show_enum(uint32_t value, ut_layer_namer name_of)
{
    struct ut_layer_shown shown;
    start(&shown, false);
    append_name(&shown, 0, value, name_of, false);
    return shown;
}

struct ut_layer_shown ut_layer_show_mask(uint64_t mask, ut_layer_namer name_of)
{
    struct ut_layer_shown shown;
    start(&shown, mask == 0);
    for (; mask; mask &= mask - 1)
        append_name(&shown, '|', mask & -mask, name_of, true);
    return shown;
}

struct ut_layer_shown ut_layer_show_formats(const struct ut_layer_formats *formats)
{
    struct ut_layer_shown shown;
    start(&shown, formats->count == 0);
    for (uint32_t i = 0; i < formats->count; i++)
        append_name(&shown, '+', formats->formats[i], ut_layer_name_VkFormat, false);
    return shown;
}

struct ut_layer_shown ut_layer_show_word(int64_t value, bool captured)
{
    struct ut_layer_shown shown;
    if (captured)
        snprintf(shown.text, sizeof(shown.text), "%" PRId64, value);
    else
        memcpy(shown.text, "?", sizeof("?"));
    return shown;
}
