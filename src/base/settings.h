/* The environment variables, read once. A setuid process sees none of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

/* The words of UTRACE and MESA_GPU_TRACES. */
enum ut_word {
    UT_WORD_PRINT = 1 << 0,
    UT_WORD_PRINT_CSV = 1 << 1,
    UT_WORD_PRINT_JSON = 1 << 2,
    UT_WORD_RANGES = 1 << 3,
    UT_WORD_MARKERS = 1 << 4,
    UT_WORD_INDIRECTS = 1 << 5,
    UT_WORD_PERFETTO = 1 << 6,
    UT_WORD_GPUVIS = 1 << 7,
};

/* A path is absolute, or NULL where its variable is unset or empty. */
struct ut_settings {
    uint32_t words;            /* UTRACE */
    const char *print_path;    /* UTRACE_FILE */
    const char *pftrace_path;  /* UTRACE_PFTRACE */
    const char *shaders_path;  /* UTRACE_SHADERS */
    const char *recorder_name; /* UTRACE_RECORDER, which `utrace record` sets */
    size_t buffer_size;        /* UTRACE_BUFFER_MB, in bytes */
    bool statistics;           /* UTRACE_STATISTICS */
    /* UTRACE_RECORDER_PERIOD: the boot times between which the recorder wants events. Both are 0
     * where it is unset, and the second is UINT64_MAX for a period with no end. */
    uint64_t recorder_from_ns, recorder_until_ns;
};

UT_BEGIN_SHARED

/* Never NULL, and valid for the life of the process. Thread safe. */
const struct ut_settings *ut_settings(void);

/* The same, with MESA_GPU_TRACES and MESA_GPU_TRACEFILE where ours are unset. */
const struct ut_settings *ut_settings_with_mesa(void);

/* Has the next ut_settings_with_mesa() read Mesa's variables again. Not thread safe. */
void ut_settings_forget_mesa(void);

/* Reads a variable that is 0 or 1. Any other value gets a message. Thread safe. */
bool ut_read_switch(const char *name, bool otherwise);

UT_END_SHARED
