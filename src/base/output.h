/* A trace file being written, safely for the program that hosts it. One thread at a time.
 *
 * It raises no signal, never writes through a descriptor that the program has closed and reused,
 * and gives up on a reader that takes nothing for seconds. The first failure gets one message and
 * ends the file after the last write that was whole; later writes fail quietly. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct ut_output;

/* Opens `pattern`, in which %p is the process id and %i is `instance`; a name that ends in .gz is
 * compressed. NULL means standard output. Where a live writer holds the file, the pid is added to
 * the name. Says why and returns NULL, with errno set, on failure. */
struct ut_output *ut_output_open(const char *pattern, unsigned instance);

enum ut_output_flags {
    /* Adds the pid even where no live writer holds the file. */
    UT_OUTPUT_BESIDE = 1 << 0,
    /* Leaves an earlier file as it is, and makes no new one, unless something gets written. */
    UT_OUTPUT_KEEP_UNTIL_WRITTEN = 1 << 1,
    /* For text, which has no end mark whose absence would show a cut. A failed write leaves the
     * file as a crash would: with a NUL at its end, or without the end of its gzip data. */
    UT_OUTPUT_SHOWS_FAILURE = 1 << 2,
};

/* The same, with flags. */
struct ut_output *ut_output_open_with(const char *pattern, unsigned instance, unsigned flags);

/* Unbuffered: pass large blocks that end where a reader may stop. 0, or a negative errno. */
int ut_output_write(struct ut_output *output, const void *data, size_t size);

/* Writes up to 16 bytes that the next write replaces, so that a document is closed wherever its
 * writer stops. That write must be as long. False, with nothing written, unless it is a plain file
 * that was opened by name. */
bool ut_output_write_trailer(struct ut_output *output, const void *data, size_t size);

/* Has every later write fail quietly. */
void ut_output_cancel(struct ut_output *output);

/* In a forked child: closes the child's descriptor of the parent's file. It frees nothing, because
 * another thread of the parent may have been changing the structure. */
void ut_output_forget(struct ut_output *output);

/* The name that was really opened; owned by `output`. */
const char *ut_output_path(const struct ut_output *output);

/* Frees it; accepts NULL. Returns the first failure, or 0. In a forked child it only lets go of the
 * parent's file. */
int ut_output_close(struct ut_output *output);
