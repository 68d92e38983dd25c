/* What each key does. ut_top_key_help describes them. */
#pragma once

#include "top/view.h"

/* `key` is from getch(). Returns false for the key that quits. */
bool ut_top_press(struct ut_view *view, int key);
