/* Finds what makes traces unfit to compare. A gate must not pass because work is missing. */
#pragma once

#include "diff/runs.h"

/* Each is a whole sentence, which may hold users' text, unescaped. Zeroed means empty. */
typedef UT_VECTOR(struct ut_bytes) ut_sentences;

void ut_sentences_fini(ut_sentences *sentences);

/* Adds a sentence for each problem. Returns whether the times can still be compared, as they can
 * where a trace has only lost some events. */
bool ut_find_problems(const struct ut_runs *runs, ut_sentences *problems);

/* Appends what to call a run: its file, or its command and number. */
void ut_append_run_name(const struct ut_runs *runs, enum ut_side side, size_t run,
                        struct ut_bytes *out);
