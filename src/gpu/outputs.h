/* The outputs that belong to one queue: a print format, and the summary that UTRACE=ranges gives.
 */
#pragma once

#include <stdint.h>

#include "print/printer.h"
#include "print/ranges.h"

/* Either is NULL where it is off. */
struct ut_outputs {
    struct ut_printer *printer;
    struct ut_ranges *ranges;
};

/* Opens those among `types`. `queue_number` replaces %i in `path`. Returns 0, or a negative errno
 * after a message; `outputs` then holds what could be opened. */
int ut_outputs_open(struct ut_outputs *outputs, uint32_t types, const char *path,
                    unsigned queue_number);

/* Leaves both NULL. */
void ut_outputs_close(struct ut_outputs *outputs);
