#include "top/cells.h"

#include <curses.h>
#include <limits.h>
#include <stdarg.h>
#include <wchar.h>

#include "analysis/memory.h"
#include "base/escape.h"

#define ELLIPSIS_WIDTH 3

/* A text as characters that can all be shown. */
struct glyphs {
    UT_VECTOR(wchar_t) list;
    int width;
};

static attr_t attributes[UT_STYLE_ACCENT + 1] = {
    [UT_STYLE_BOLD] = A_BOLD, [UT_STYLE_DIM] = A_DIM,      [UT_STYLE_INVERSE] = A_REVERSE,
    [UT_STYLE_BAD] = A_BOLD,  [UT_STYLE_WARNING] = A_BOLD,
};

void ut_cells_init(void)
{
    static const short colours[] = {[UT_STYLE_GOOD] = COLOR_GREEN,
                                    [UT_STYLE_BAD] = COLOR_RED,
                                    [UT_STYLE_WARNING] = COLOR_YELLOW,
                                    [UT_STYLE_ACCENT] = COLOR_CYAN};
    const char *no_colour = getenv("NO_COLOR");
    if ((no_colour && *no_colour) || !has_colors() || start_color() != OK ||
        use_default_colors() != OK)
        return;
    for (size_t style = UT_STYLE_GOOD; style < UT_COUNT(colours); style++) {
        init_pair((short)style, colours[style], -1);
        attributes[style] = COLOR_PAIR(style);
    }
}

static bool can_show(wchar_t character)
{
    /* These would reorder the rest of the line. */
    if ((character >= 0x202a && character <= 0x202e) ||
        (character >= 0x2066 && character <= 0x2069))
        return false;
    char bytes[MB_LEN_MAX];
    return wcwidth(character) >= 0 && wcrtomb(bytes, character, &(mbstate_t){0}) != (size_t)-1;
}

static void add_glyph(struct glyphs *glyphs, wchar_t character)
{
    *UT_PUSH(glyphs->list) = character;
    glyphs->width += wcwidth(character);
}

/* Names are UTF-8 whatever the locale is, so mbrtowc() cannot read them. The text is valid. */
static wchar_t take_character(const unsigned char **at)
{
    const unsigned first = *(*at)++;
    const int following = (first >= 0xc0) + (first >= 0xe0) + (first >= 0xf0);
    unsigned value = following ? first & (0x3fu >> following) : first;
    for (int i = 0; i < following; i++)
        value = value << 6 | (*(*at)++ & 0x3fu);
    return (wchar_t)value;
}

static struct glyphs glyphs_of(struct ut_text text)
{
    struct glyphs glyphs = {0};
    UT_RESERVE(glyphs.list, text.size + 1);
    struct ut_bytes safe = {0};
    ut_escape_terminal(&safe, text);
    const unsigned char *const start = (const unsigned char *)safe.data;
    for (const unsigned char *at = start; start && at < start + safe.size;) {
        const wchar_t character = take_character(&at);
        if (character < 0x80 || (can_show(character) && (glyphs.width || wcwidth(character)))) {
            add_glyph(&glyphs, character);
            continue;
        }
        char escape[16];
        snprintf(escape, sizeof(escape), character > 0xffff ? "\\U%08x" : "\\u%04x",
                 (unsigned)character);
        for (const char *letter = escape; *letter; letter++)
            add_glyph(&glyphs, (unsigned char)*letter);
    }
    ut_bytes_fini(&safe);
    return glyphs;
}

/* How many of the characters fit into `width` columns. */
static size_t count_fitting(const wchar_t *characters, size_t count, int width)
{
    size_t fitting = 0;
    while (fitting < count && (width -= wcwidth(characters[fitting])) >= 0)
        fitting++;
    return fitting;
}

static void put(struct ut_pen *pen, enum ut_style style, const wchar_t *characters, size_t count)
{
    count = count_fitting(characters, count, COLS - pen->x);
    attrset((int)(pen->is_selected ? A_REVERSE : attributes[style]));
    if (count && move(pen->y, pen->x) == OK)
        addnwstr(characters, (int)count);
    pen->x += wcswidth(characters, count);
}

void ut_draw_text(struct ut_pen *pen, enum ut_style style, struct ut_text text)
{
    struct glyphs glyphs = glyphs_of(text);
    put(pen, style, glyphs.list.items, glyphs.list.count);
    free(glyphs.list.items);
}

void ut_draw(struct ut_pen *pen, enum ut_style style, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    ut_draw_text(pen, style, ut_text_of(text));
}

void ut_draw_name(struct ut_pen *pen, enum ut_style style, struct ut_text name)
{
    struct glyphs glyphs = glyphs_of(name);
    const wchar_t *characters = glyphs.list.items;
    size_t count = glyphs.list.count, first = 0;
    const int room = COLS - pen->x;
    if (glyphs.width > room && room > 3 * ELLIPSIS_WIDTH) {
        put(pen, style, characters, count_fitting(characters, count, room / 3));
        put(pen, style, L"...", ELLIPSIS_WIDTH);
        for (int width = glyphs.width;
             first < count && (width > COLS - pen->x || !wcwidth(characters[first])); first++)
            width -= wcwidth(characters[first]);
    }
    put(pen, style, characters + first, count - first);
    free(glyphs.list.items);
}

void ut_draw_wrapped(struct ut_pen *pen, enum ut_style style, struct ut_text text, int indent,
                     int max_lines)
{
    struct glyphs glyphs = glyphs_of(text);
    const wchar_t *at = glyphs.list.items, *const end = at + glyphs.list.count;
    for (int line = 1; line <= max_lines; line++) {
        const size_t left = (size_t)(end - at);
        size_t count = count_fitting(at, left, COLS - pen->x);
        const bool is_cut = count < left && line == max_lines;
        if (is_cut)
            count = count_fitting(at, left, COLS - pen->x - ELLIPSIS_WIDTH);
        size_t words = count;
        while (count < left && words && at[words] != ' ')
            words--;
        count = words ? words : count;
        put(pen, style, at, count);
        if (is_cut)
            put(pen, style, L"...", ELLIPSIS_WIDTH);
        ut_next_line(pen);
        at += count + (count < left && at[count] == ' ');
        if (at == end || is_cut)
            break;
        pen->x = indent;
    }
    pen->x = 0;
    free(glyphs.list.items);
}

void ut_draw_bar(struct ut_pen *pen, enum ut_style style, int steps)
{
    static const wchar_t blocks[] = L" \u2581\u2582\u2583\u2584\u2585\u2586\u2587\u2588";
    static const wchar_t in_ascii[] = L" __..::##";
    const bool has_blocks = can_show(blocks[1]) && wcwidth(blocks[1]) == 1;
    put(pen, style, (has_blocks ? blocks : in_ascii) + UT_MAX(0, UT_MIN(steps, UT_BAR_STEPS)), 1);
}

void ut_pad_to(struct ut_pen *pen, enum ut_style style, int x)
{
    while (pen->x < UT_MIN(x, COLS))
        put(pen, style, L" ", 1);
}
