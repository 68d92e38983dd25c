/* Tracepoints that `utrace top` may switch while the program runs. */
#pragma once

#include <stdint.h>

#include "base/macros.h"

UT_BEGIN_SHARED

/* Offers the toggle that is `bit` of `*enabled`. Toggles with one name are switched together, in
 * all interposers. Another thread changes the bit at any moment, so offer only a toggle that is
 * read once for each range, at its start. All three pointers must stay valid for the life of the
 * process. An offer may be repeated; past UT_MAX_SWITCHES it is ignored. Thread safe. */
void ut_switch_offer(const char *name, const char *description, uint64_t *enabled, uint64_t bit);

UT_END_SHARED
