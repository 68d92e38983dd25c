/* What a comparison says in words. The terminal, Markdown, JSON and the page all take it from here.
 * Each function appends text that may hold users' names, unescaped. */
#pragma once

#include "diff/comparison.h"
#include "report/terminal.h"

/* "+12.5%". */
struct ut_short_text ut_signed_percent(double percent);

/* "Slower", "Within noise" and so on. */
const char *ut_outcome_title(const struct ut_change *change);

/* "a.pftrace, 200 frames", or "5 runs of ./game, 200 frames each". */
void ut_append_side(const struct ut_comparison *comparison, enum ut_side side,
                    struct ut_bytes *out);

/* The answer, in a sentence or two. */
void ut_append_answer(const struct ut_comparison *comparison, struct ut_bytes *out);

/* "Frame time", or the title of a hotspot or range. */
void ut_append_change_name(const struct ut_change *change, struct ut_bytes *out);

/* When in the run it changed, as in "from frame 500 on (+99.8% there)". Nothing where that is not
 * known. */
void ut_append_when(const struct ut_comparison *comparison, const struct ut_change *change,
                    struct ut_bytes *out);

/* What else a reader should know of a row: its former name, and when it changed. */
void ut_append_remarks(const struct ut_comparison *comparison, const struct ut_change *change,
                       struct ut_bytes *out);

/* A range that fails the gate mostly repeats a hotspot, so it is shown only where none fails. */
bool ut_failure_is_shown(const struct ut_comparison *comparison, const struct ut_change *change);

/* Why it fails the gate. */
void ut_append_failure(const struct ut_comparison *comparison, const struct ut_change *change,
                       struct ut_bytes *out);

/* What the comparison cannot know, and what hints that the machine rather than the program
 * changed. Free them with ut_sentences_fini(). */
ut_sentences ut_find_warnings(const struct ut_comparison *comparison);
