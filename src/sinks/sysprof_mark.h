/* One mark in the capture of the sysprof that started this process. Any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

/* False outside sysprof, and in a build without it. */
bool ut_sysprof_is_watching(void);

/* `start_ns` is on the monotonic clock. A mark holds 39 bytes of its name, so a longer one is its
 * message too. */
void ut_sysprof_mark(uint64_t start_ns, uint64_t duration_ns, const char *group,
                     struct ut_text name);
