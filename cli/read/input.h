/* A window that slides over a file or a pipe, plain or gzip. Not thread safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

#include "base/bytes.h"

struct ut_input {
    const char *at, *end; /* the unread bytes in the window; readers advance `at` */
    bool ended;           /* nothing follows `end` */
    bool failed;          /* the trace is refused, and the user has been told why */
    bool truncated;       /* part of the trace is missing, and the user has been told so */
    bool damaged;         /* some of it was skipped as unreadable, and the user has been told so */
    const char *name;
    uint64_t preamble_lines;

    gzFile file;
    struct ut_bytes window;
    uint64_t window_offset, file_size;
    void (*progress)(uint64_t done, uint64_t total);
};

/* False after a message. Call ut_input_close() either way. */
bool ut_input_open(struct ut_input *input, const char *path,
                   void (*progress)(uint64_t done, uint64_t total));
void ut_input_close(struct ut_input *input);

/* Makes `size` unread bytes available, and may move them. False where the input ends first. */
bool ut_input_fill(struct ut_input *input, size_t size);

static inline size_t ut_input_available(const struct ut_input *input)
{
    return (size_t)(input->end - input->at);
}

/* Passes over `size` available bytes that come before the trace, and counts their lines. */
void ut_input_skip_preamble(struct ut_input *input, size_t size);

/* The place of `at`, counted in uncompressed bytes. */
static inline uint64_t ut_input_offset(const struct ut_input *input)
{
    return input->window_offset + input->window.size - ut_input_available(input);
}

/* Refuses the trace. Only the first cause is printed, after the file's name. Returns false. */
bool ut_input_fail(struct ut_input *input, const char *format, ...) UT_PRINTF(2, 3);
bool ut_input_out_of_memory(struct ut_input *input);

/* Marks the trace as truncated, with one warning that names the line or byte. */
void ut_input_cut_short(struct ut_input *input, const char *unit, uint64_t place);
