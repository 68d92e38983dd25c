#include "read/mesa/cells.h"

#include "read/scan.h"

size_t ut_find_closing_quote(struct ut_text inside)
{
    for (size_t size = 0; size < inside.size; size += 2) {
        const char *quote = memchr(inside.data + size, '"', inside.size - size);
        if (!quote)
            break;
        size = (size_t)(quote - inside.data);
        if (size + 1 == inside.size || quote[1] != '"')
            return size;
    }
    return inside.size;
}

static void skip_spaces(struct ut_text *text)
{
    while (ut_take_char(text, ' '))
        continue;
}

struct ut_cell ut_take_cell(struct ut_text *row, char separator)
{
    struct ut_cell cell = {0};
    struct ut_text rest = *row;
    skip_spaces(&rest);
    if (ut_take_char(&rest, '"')) {
        cell.text = ut_take(&rest, ut_find_closing_quote(rest));
        cell.is_open = !ut_take_char(&rest, '"');
        skip_spaces(&rest);
        cell.is_quoted = !cell.is_open && (rest.size == 0 || ut_take_char(&rest, separator));
    }
    if (cell.is_quoted) {
        *row = rest;
    } else {
        const char *end = memchr(row->data, separator, row->size);
        cell.text = ut_take(row, end ? (size_t)(end - row->data) : row->size);
        ut_take_char(row, separator);
    }
    return cell;
}

struct ut_text ut_cell_value(struct ut_cell cell, struct ut_bytes *scratch)
{
    if (!cell.is_quoted || !memchr(cell.text.data, '"', cell.text.size))
        return cell.text;
    ut_bytes_clear(scratch);
    char *out = ut_bytes_room(scratch, cell.text.size);
    if (!out)
        return cell.text;
    for (size_t i = 0; i < cell.text.size; i += cell.text.data[i] == '"' ? 2 : 1)
        out[scratch->size++] = cell.text.data[i];
    return ut_bytes_text(scratch);
}
