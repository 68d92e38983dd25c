/* Finds out whether SYSPROF_CONTROL_FD really is sysprof's socket. A launcher may pass the variable
 * on but close the descriptor, whose number the program then reuses. Sysprof's library would write
 * a request into it, and take a byte of the program's as the answer. */
#pragma once

#include <stdbool.h>

/* Neither reads from the descriptor nor writes to it. Changes errno. */
bool ut_is_under_sysprof(void);
