/* Takes over the terminal, and gives it back. ncurses itself handles Ctrl-Z and changes of size.
 * There is one screen; main thread only. */
#pragma once

#include <stdio.h>

#include "top/rescuer.h"
#include "top/standby.h"
#include "top/view.h"

struct ut_screen {
    struct ut_view view;
    struct screen *curses; /* NULL while it is closed */
    FILE *keyboard;
    struct ut_rescuer rescuer;
    bool is_stale;       /* set it to have the screen drawn */
    bool has_new_output; /* the same, but a few times a second at most */
    uint64_t drawn_ns;
};

enum ut_screen_event {
    UT_SCREEN_GOES_ON,
    UT_SCREEN_QUIT,
    UT_SCREEN_LOST, /* the terminal has hung up */
};

/* Set the view's three pointers first, and zero the rest. While it is open, utrace's messages go to
 * the status line and into the program's output. False after a message. */
bool ut_screen_open(struct ut_screen *screen);

/* Readable when a key has been pressed; -1 while it is closed. */
int ut_screen_fd(const struct ut_screen *screen);

/* Acts on the keys that have been pressed, and draws if anything has changed. Does not wait for
 * keys. `standby` works while it waits for a terminal that has stopped taking output. */
enum ut_screen_event ut_screen_update(struct ut_screen *screen, struct ut_standby *standby);

/* Restores the terminal, and prints the program's output so far. May be repeated. */
void ut_screen_close(struct ut_screen *screen);
