/* File descriptors inside somebody else's program, which may close them and reuse their numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/macros.h"

struct ut_descriptor {
    int fd; /* -1 where there is none */
    dev_t device;
    ino_t inode;
    bool is_file; /* a regular file, which never makes a writer wait */
};

/* Takes `fd`, and moves it to a number that the program is unlikely to be given. False, with errno
 * as it was, where `fd` is negative. */
bool ut_descriptor_adopt(struct ut_descriptor *descriptor, int fd);

/* Whether the descriptor still refers to the file that was adopted. */
bool ut_descriptor_is_ours(const struct ut_descriptor *descriptor);

/* Closes it, unless the program already has. May be repeated. */
void ut_descriptor_close(struct ut_descriptor *descriptor);

UT_BEGIN_SHARED

/* Writes all of `data` and raises neither SIGPIPE nor SIGXFSZ. Gives up with -ETIMEDOUT when a
 * reader takes nothing for `timeout_ms`; pass UT_NEVER_WAITS for a regular file. 0, or a negative
 * errno. */
int ut_write_quietly(int fd, const void *data, size_t size, int timeout_ms);

UT_END_SHARED

#define UT_NEVER_WAITS (-1)
