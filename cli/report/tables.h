/* The tables of the report's text. */
#pragma once

#include "analysis/steady.h"
#include "report/terminal.h"

struct ut_text_report {
    struct ut_terminal terminal;
    const struct ut_analysis *analysis;
    struct ut_steady steady;
    size_t top; /* how many rows each list shows; 0 for as many as fit a screen */
};

void ut_print_hotspots(const struct ut_text_report *report, bool gpu, size_t rows_by_default);

/* Prints nothing unless labels scatter the costliest shader over many hotspots. */
void ut_print_shader_groups(const struct ut_text_report *report);

void ut_print_frame_times(const struct ut_text_report *report);

/* The GPU's ranges, any that repeat them, and the CPU's scopes. */
void ut_print_trees(const struct ut_text_report *report);

/* The line under a list that was cut, if it was. */
void ut_print_hidden(const struct ut_terminal *terminal, int indent, size_t hidden);
