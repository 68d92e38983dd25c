/* The report's sentences, which its text and its JSON share. They hold users' text, unescaped. */
#pragma once

#include "analysis/causes.h"
#include "analysis/steady.h"

/* "60 frames; 470 ms of start-up, then 59 frames in 481 ms, 122.7 a second" */
void ut_append_headline(struct ut_bytes *out, const struct ut_analysis *analysis);

/* "vkAllocateMemory (256 MB)", or "untraced, asleep". */
void ut_append_cause(struct ut_bytes *out, const struct ut_analysis *analysis,
                     const struct ut_cause *cause);

/* Hints, and what the reader should know before trusting the figures. Each ends in a NUL. */
void ut_append_notes(struct ut_bytes *out, const struct ut_analysis *analysis);
