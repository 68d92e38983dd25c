/* What the text of `report` and `diff` has in common. */
#pragma once

#include <stdio.h>

#include "analysis/analysis.h"

/* The escape sequences are empty strings unless the output is a terminal that wants colour. */
struct ut_terminal {
    FILE *out;
    const char *bold, *dim, *bad, *good, *warning, *plain;
};

struct ut_terminal ut_terminal_of(FILE *out);

struct ut_short_text {
    char text[48];
};

/* Three significant digits and a unit: "16.7 ms". */
struct ut_short_text ut_duration(double ns);

/* Three significant digits and a unit of 1,024 times the last: "256 MB". */
struct ut_short_text ut_size(uint64_t bytes);

/* Any number, in at most nine characters: "512", "0.0125", "1.25 M". */
struct ut_short_text ut_quantity(double value);

/* "1 frame", "2 frames". */
struct ut_short_text ut_counted(uint64_t count, const char *noun);

/* Prints users' text, escaped. Past `limit` bytes its middle is left out. */
void ut_print_text(const struct ut_terminal *terminal, struct ut_text text, size_t limit);

void ut_print_label(const struct ut_terminal *terminal, const struct ut_analysis *analysis,
                    uint32_t label);

/* One line: what was dropped, unmatched or cut short, even where nothing was. */
void ut_print_losses(const struct ut_terminal *terminal, const struct ut_analysis *analysis);
