/* Decides which presents end a frame, when a program has several windows. Thread safe.
 *
 * A program that presents three windows in turn has made one frame, not three. So only the presents
 * of one window, the pacing one, end frames. At first that is the window opened last, which most
 * programs present last. Another takes over when it presents twice within one frame. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One thread at a time may use a window. */
struct ut_window {
    uint32_t number;    /* from 1, in the order in which the process opened them */
    uint32_t last_turn; /* the turn in which it last presented, or 0 */
};

void ut_window_open(struct ut_window *window);

/* Call when the window will present no more. May be repeated. */
void ut_window_close(const struct ut_window *window);

/* Call for each present. Returns whether it ends the frame. */
bool ut_window_present(struct ut_window *window);
