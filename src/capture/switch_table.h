/* The toggles that interposers have offered, and their copies in the region, where the recorder
 * sees and changes them. The caller holds the session's lock. */
#pragma once

#include <stdint.h>

/* As ut_switch_offer(). */
void ut_switch_table_add(const char *name, const char *description, uint64_t *enabled,
                         uint64_t bit);

/* Shows the recorder all toggles, also those that are added later. The buffer must exist. */
void ut_switch_table_create(void);

/* Sets the toggles that the recorder has asked for. */
void ut_switch_table_apply_requests(void);

/* In a forked child, without the lock: keeps the toggles, and forgets the parent's region. */
void ut_switch_table_after_fork(void);
