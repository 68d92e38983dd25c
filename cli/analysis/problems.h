/* Keeps what went wrong in a trace by name: hangs, and ranges that lack a start or an end. */
#pragma once

#include "analysis/results.h"

/* How many of each kind of problem are listed. */
#define UT_MAX_PROBLEMS 1000

void ut_note_hang(struct ut_analysis *analysis, uint32_t track, const struct ut_event *event);

void ut_note_unmatched(struct ut_analysis *analysis, const struct ut_event *event);

/* Puts the most frequent unmatched names first. Call it once, at the end. */
void ut_sort_unmatched(struct ut_analysis *analysis);
