/* u_trace_cpu_state, the one word that the inline path checks. Thread safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* While scopes are on, the state is at least this. Smaller numbers are free to be tokens. */
#define UT_FIRST_STATE 16u

/* Never the state: a thread that holds it stays off the inline path. */
#define UT_NO_STATE UINT32_MAX

/* Turns scopes on or off. Either way, each thread comes by the library with its next event. */
void ut_state_set(bool on);

/* Has each thread come by the library with its next event, and changes nothing else. */
void ut_state_nudge(void);

/* In a forked child: the next scope starts the library again. */
void ut_state_forget(void);

/* All that was done before the state was set is visible after this. */
uint32_t ut_state(void);
