/* Lets a test check that a scope got its own end, whatever the speed of the machine: the program
 * puts an instant on each side of that end, and keeps other scopes' ends away from them. */
#pragma once

#include <stdio.h>
#include <unistd.h>

#include <utrace/cpu.h>

static inline void mark_side(const char *side, const char *name)
{
    char text[64];
    snprintf(text, sizeof(text), "%s %s", side, name);
    U_TRACE_INSTANT(text);
}

static inline void before_end(const char *name)
{
    usleep(100);
    mark_side("before", name);
}

static inline void after_end(const char *name)
{
    mark_side("after", name);
    usleep(100);
}
