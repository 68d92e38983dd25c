/* Splits an input into lines, past the runs of NUL bytes that a crash leaves in a file. */
#pragma once

#include "read/format.h"

enum ut_line_end {
    UT_LINE_WHOLE,
    UT_LINE_LAST,    /* the input ends with no line break, so perhaps in mid-line */
    UT_LINE_HOLE,    /* the same before NUL bytes; the line may be empty */
    UT_LINE_GOES_ON, /* a piece of a line that is past the limit */
};

struct ut_lines {
    struct ut_input *input;
    char line_break;
    bool splits_long_lines; /* into pieces of UT_LIMIT_VALUE, rather than refusing them */

    struct ut_text text; /* without its line break; valid until the input is filled again */
    enum ut_line_end end;
    uint64_t number;

    size_t clean_size; /* this many unread bytes are known to hold no NUL */
    bool warned_of_hole;
};

static inline struct ut_lines ut_lines_of(const struct ut_read_job *job)
{
    return (struct ut_lines){
        .input = job->input,
        .line_break = job->line_break,
        .number = job->input->preamble_lines,
    };
}

/* The slow half of ut_lines_next(). */
bool ut_lines_next_slowly(struct ut_lines *lines);

/* Makes the next `size` bytes the line, and drops its line break. */
static inline void ut_lines_take_whole(struct ut_lines *lines, size_t size)
{
    const char *start = lines->input->at;
    lines->number += lines->end == UT_LINE_WHOLE;
    lines->text = (struct ut_text){start, size - (size && start[size - 1] == '\r')};
    lines->end = UT_LINE_WHOLE;
    lines->input->at += size + 1;
    lines->clean_size -= size + 1;
}

/* False at the end of the input, and once it has failed. */
static inline bool ut_lines_next(struct ut_lines *lines)
{
    const char *start = lines->input->at;
    const char *line_break = memchr(start, lines->line_break, lines->clean_size);
    if (UT_UNLIKELY(!line_break || lines->input->failed))
        return ut_lines_next_slowly(lines);
    ut_lines_take_whole(lines, (size_t)(line_break - start));
    return true;
}

/* For a line that is not the trace's: drops what a progress meter wrote before its last carriage
 * return. False where there is none. */
bool ut_lines_skip_overwritten(struct ut_lines *lines);

static inline void ut_lines_cut_short(struct ut_lines *lines)
{
    ut_input_cut_short(lines->input, "line", lines->number);
}

/* Refuses the trace for the length of the current line. Returns false. */
bool ut_lines_refuse_length(struct ut_lines *lines);

/* Refuses the trace for `cause`, at the current line. Returns false. */
bool ut_lines_fail(struct ut_lines *lines, const char *cause);
