/* The libraries that `utrace record` has a program load, one for each API that it can trace. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

struct ut_interposer {
    const char *title; /* for messages, as in "the Vulkan layer" */

    /* The files that the API's loader is given, for 32-bit and for 64-bit programs. The loader
     * skips the one that does not fit. */
    const char *files[2];

    /* Where they are installed, and where a build folder has them, from the folder of `utrace`. */
    const char *folders[2];

    /* The list gets the files' folder instead of the files. Vulkan's loader takes either, but
     * Steam's container runtime only looks into folders. */
    bool lists_folder;

    /* The API has no loader, so the second file goes into LD_PRELOAD. The first is a folder that
     * exists if there is a 32-bit build too. Each build then has a link in a folder beside it. */
    bool is_preloaded;

    /* The colon-separated list that gets their paths. If the user has set `overriding_variable`,
     * which may be NULL, the loader reads only that one. */
    const char *path_variable, *overriding_variable;

    /* A colon-separated list that must hold `name` too; NULL where the path is enough. */
    const char *name_variable, *name;
};

extern const struct ut_interposer ut_interposers[];
extern const size_t ut_interposer_count;

/* Looks for one of an interposer's files, relative to this program, so that an installation can be
 * moved. */
bool ut_interposer_find(const struct ut_interposer *interposer, const char *file,
                        char path[PATH_MAX]);
