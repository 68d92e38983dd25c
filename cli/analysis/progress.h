/* A progress bar on standard error, for reads that take a while. Nothing unless that is a terminal.
 */
#pragma once

#include <stdint.h>

/* `total` is 0 where it is unknown. */
void ut_progress(uint64_t done, uint64_t total);

/* Erases the bar. */
void ut_progress_end(void);
