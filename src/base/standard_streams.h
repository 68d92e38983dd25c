/* Standard output and error, which belong to the program. If it has closed one, the number may now
 * be a file or a socket of its own, and our bytes would corrupt that. Thread safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Writes, unless the descriptor has changed since the library was loaded and is neither a terminal
 * nor a file that was opened for appending. Changes errno, and raises no signal. */
void ut_write_to_stderr(const void *data, size_t size);

/* The user asks for output there, so this accepts more: whatever dup2() or freopen() may have put
 * in its place, other than a socket. */
bool ut_stdout_is_usable(void);
