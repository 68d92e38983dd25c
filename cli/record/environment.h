/* The environment in which a recorded program runs. Main thread only. */
#pragma once

#include <stdbool.h>

struct ut_record_environment {
    const char *recorder_name;
    const char *tracepoints; /* may be NULL */
    const char *shaders;     /* the folder to save shaders in, or NULL */
    bool indirects;
    bool serialize;
    bool statistics;
};

/* Sets this process's own variables, for its children to inherit. False after a message. */
bool ut_record_set_environment(const struct ut_record_environment *environment);
