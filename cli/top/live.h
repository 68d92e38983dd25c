/* The last seconds of a running program, and all that `top` knows of them. It has no part in how
 * they are shown. Not thread safe. */
#pragma once

#include "record/time_limit.h"
#include "top/arguments.h"
#include "top/history.h"

struct ut_live {
    const struct ut_top_arguments *arguments;
    struct ut_time_limit limit; /* its sink takes the program's events */
    struct ut_window *window;
    struct ut_window *held;      /* a copy that stands still during a pause, or NULL */
    struct ut_figures *figures;  /* NULL before the first events */
    struct ut_figures *baseline; /* may be NULL */
    struct ut_hitches hitches;
    uint64_t start_ns, refreshed_ns, due_ns;
    uint64_t last_event_ns; /* when one last arrived; the caller sets it */
    uint64_t switched_ns;   /* when a tracepoint was last switched, or 0; the same */
    uint64_t baseline_ns;   /* when the baseline's figures were found */
    unsigned saved_number;
    bool has_ended; /* --duration is over, so the pause is for good */
};

/* Borrows `arguments`. */
void ut_live_init(struct ut_live *live, const struct ut_top_arguments *arguments);

void ut_live_forget_old_events(struct ut_live *live);

/* Forgets old events, and refreshes if that is due. Returns whether it was, even if there is
 * nothing to analyse. */
bool ut_live_update(struct ut_live *live);

/* Analyses the window now. Does nothing during a pause. */
void ut_live_refresh(struct ut_live *live);

/* How long it had been, at the last refresh, since an event arrived. */
uint64_t ut_live_silence_ns(const struct ut_live *live);

/* The program runs on during a pause; the figures, and what a save writes, stand still. */
void ut_live_toggle_pause(struct ut_live *live);

/* Refreshes, and writes the events of the figures to a new file. A message says how it went. */
void ut_live_save(struct ut_live *live);

/* Keeps the present figures as the baseline, if there are any. */
void ut_live_set_baseline(struct ut_live *live);
void ut_live_clear_baseline(struct ut_live *live);

/* The baseline, if its costs can be compared with the present ones; or else NULL. */
const struct ut_figures *ut_live_comparable_baseline(const struct ut_live *live);

void ut_live_fini(struct ut_live *live);
