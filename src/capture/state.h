/* u_trace_cpu_state, the one global word that the inline path checks. Thread safe.
 *
 * Each thread caches the value that it last saw in the library, and takes the inline path only
 * while the two are equal. So any change of the word sends each thread's next event through the
 * library. While scopes are on, the value itself means nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* While scopes are on, the state is odd and at least this. Release 0.1 uses the state as a token,
 * and smaller numbers as its other tokens. */
#define UT_FIRST_STATE 17u

/* The state never has this value, so a thread that caches it stays off the inline path. */
#define UT_NO_STATE UINT32_MAX

/* Turns scopes on or off. Either way, it invalidates every thread's cached state. */
void ut_state_set(bool on);

/* Invalidates every thread's cached state, and changes nothing else. */
void ut_state_invalidate(void);

/* In a forked child: the next scope starts the library again. */
void ut_state_after_fork(void);

/* An acquire load: whatever was done before the state was set is visible afterwards. */
uint32_t ut_state(void);

/* How often scopes were turned off, plus the forks. While it is 0, no event has been missed. */
unsigned ut_state_gap_count(void);
