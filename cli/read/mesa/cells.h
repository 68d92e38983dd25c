/* Splits a CSV row into cells. Mesa quotes nothing, so its values hold stray quotes: a cell counts
 * as quoted only where its closing quote also ends it. */
#pragma once

#include "base/bytes.h"

struct ut_cell {
    struct ut_text text; /* without the quotes around it; those inside are still doubled */
    bool is_quoted;
    bool is_open; /* it starts with a quote that the row does not close */
};

/* Takes a cell and the separator after it. */
struct ut_cell ut_take_cell(struct ut_text *row, char separator);

/* The size of a quoted cell's text up to its closing quote, or all of it where there is none. */
size_t ut_find_closing_quote(struct ut_text inside);

/* What the cell says. It may lie in `scratch`. */
struct ut_text ut_cell_value(struct ut_cell cell, struct ut_bytes *scratch);

/* Drops the separators and blanks with which Mesa and spreadsheets end a row. */
static inline struct ut_text ut_trim_row(struct ut_text row, char separator)
{
    for (; row.size; row.size--) {
        char last = row.data[row.size - 1];
        if (last != separator && last != ' ' && last != '\t')
            break;
    }
    return row;
}
