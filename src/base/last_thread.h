/* Tells whether the program's own threads have all ended, so that only utrace's are left.
 *
 * A process may hold several copies of the library, of any release, which know nothing of each
 * other. So their threads are recognised in /proc, by what ut_thread_start() gives each one: a name
 * that starts with "utrace-" and is not the main thread's, and a mask that blocks every signal. */
#pragma once

#include <stdbool.h>

/* The name of the thread that asks. Each copy of the library may have one. */
#define UT_EXIT_WATCHER_NAME "utrace-last"

/* Whether the main thread has ended, while the process lives on. */
bool ut_main_thread_has_ended(void);

/* Whether only utrace's threads are left, and the caller is the watcher with the lowest thread id,
 * so that just one of them calls exit(). False where /proc cannot be read. */
bool ut_should_end_process(void);
