#include "interpose/windows.h"

#include <stdatomic.h>

/* No lock orders these. Threads that race can at worst move the end of one frame. */
static atomic_uint window_count;
static atomic_uint pacing_window; /* its number, or 0 */
static atomic_bool pacing_window_has_presented;
static atomic_uint turn = 1; /* incremented whenever a present ends a frame */

void ut_window_open(struct ut_window *window)
{
    *window = (struct ut_window){.number = ++window_count};
    if (!pacing_window || !pacing_window_has_presented) {
        pacing_window = window->number;
        pacing_window_has_presented = false;
    }
}

void ut_window_close(const struct ut_window *window)
{
    unsigned expected = window->number;
    atomic_compare_exchange_strong(&pacing_window, &expected, 0);
}

bool ut_window_present(struct ut_window *window)
{
    const unsigned pacing = pacing_window;
    const bool presents_again = window->last_turn == turn;
    window->last_turn = turn;
    if (pacing && pacing != window->number && !presents_again)
        return false;
    pacing_window = window->number;
    pacing_window_has_presented = true;
    turn++;
    return true;
}
