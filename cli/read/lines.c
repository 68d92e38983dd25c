#include "read/lines.h"

#include <inttypes.h>

#include "base/log.h"
#include "read/bounds.h"
#include "read/scan.h"

static void take_unfinished(struct ut_lines *lines, enum ut_line_end end)
{
    lines->number += lines->end == UT_LINE_WHOLE;
    lines->text = (struct ut_text){lines->input->at, lines->clean_size};
    lines->end = end;
    lines->input->at += lines->clean_size;
    lines->clean_size = 0;
}

static void skip_hole(struct ut_lines *lines)
{
    struct ut_input *input = lines->input;
    while (ut_input_fill(input, 1) && *input->at == '\0') {
        while (input->at < input->end && *input->at == '\0')
            input->at++;
    }
    if (input->at == input->end) {
        ut_lines_cut_short(lines);
    } else if (!lines->warned_of_hole) {
        ut_log("%s: warning: skipped NUL bytes at line %" PRIu64 "; events may be missing there",
               input->name, lines->number);
        lines->warned_of_hole = true;
        input->damaged = true;
    }
}

bool ut_lines_next_slowly(struct ut_lines *lines)
{
    struct ut_input *input = lines->input;
    if (lines->end == UT_LINE_HOLE)
        skip_hole(lines);

    const size_t limit = lines->splits_long_lines ? UT_LIMIT_VALUE : UT_LIMIT_LINE;
    while (!input->failed) {
        size_t size = UT_MIN(ut_input_available(input), limit + 1);
        lines->clean_size = strnlen(input->at, size);
        const char *line_break = memchr(input->at, lines->line_break, lines->clean_size);
        if (line_break) {
            ut_lines_take_whole(lines, (size_t)(line_break - input->at));
            return true;
        }
        if (lines->clean_size < size) {
            take_unfinished(lines, UT_LINE_HOLE);
            return true;
        }
        if (size > limit) {
            take_unfinished(lines, UT_LINE_GOES_ON);
            return lines->splits_long_lines || ut_lines_refuse_length(lines);
        }
        if (input->ended) {
            if (size)
                take_unfinished(lines, UT_LINE_LAST);
            return size > 0;
        }
        /* Each round scans the whole line again, so a long one is read in growing steps. */
        ut_input_fill(input, size + size / 4 + 1);
    }
    return false;
}

bool ut_lines_skip_overwritten(struct ut_lines *lines)
{
    const char *last = memrchr(lines->text.data, '\r', lines->text.size);
    if (last)
        ut_take(&lines->text, (size_t)(last - lines->text.data) + 1);
    return last != NULL;
}

bool ut_lines_refuse_length(struct ut_lines *lines)
{
    return ut_lines_fail(lines, lines->splits_long_lines
                                    ? "the line is longer than the limit of 1 MiB"
                                    : "the line is longer than the limit of 80 MiB");
}

bool ut_lines_fail(struct ut_lines *lines, const char *cause)
{
    return ut_input_fail(lines->input, "line %" PRIu64 ": %s", lines->number, cause);
}
