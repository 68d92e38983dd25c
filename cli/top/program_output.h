/* Keeps what the program prints while `top` has the screen, in a temporary file, and prints it
 * afterwards. The program writes to a pseudo-terminal, so it buffers and colours its output as it
 * would have. Not thread safe. */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "base/bytes.h"

struct ut_program_output {
    int reader_fd;  /* readable when the program has printed */
    int program_fd; /* the program's end */
    int file_fd;    /* -1 once the output goes straight to the terminal */
    char path[PATH_MAX];
    uint64_t size, lost; /* in bytes; a full disk loses them */
    bool is_mid_line;    /* the last line has no end yet */
};

/* False after a message. */
bool ut_program_output_open(struct ut_program_output *output);

/* Gives the program's terminal the size of ours. */
void ut_program_output_follow_size(const struct ut_program_output *output);

/* Takes some of what the program has printed. Never waits. Returns whether there was any. */
bool ut_program_output_read(struct ut_program_output *output);

/* Adds text of our own, in its place among the program's. */
void ut_program_output_add(struct ut_program_output *output, struct ut_text text);

/* Replaces `lines` with about the last `size` bytes, as a terminal would have left them: without
 * escape sequences, and without what a carriage return overwrote. Each line ends in a line feed. */
void ut_program_output_tail(const struct ut_program_output *output, size_t size,
                            struct ut_bytes *lines);

/* Prints what was kept and removes the file; later output is passed straight on. If the terminal is
 * gone, the file stays and goes on growing. May be repeated. */
void ut_program_output_release(struct ut_program_output *output);

/* Takes the rest, ends its last line, and releases it. */
void ut_program_output_close(struct ut_program_output *output);
