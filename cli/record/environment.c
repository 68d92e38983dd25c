#include "record/environment.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/log.h"
#include "base/words.h"
#include "record/interposers.h"
#include "record/tracepoints.h"

#define NOT_INSTALLED "%s is not installed beside utrace, so that API is not traced"

/* Puts `first` at the head of a variable's list, and nowhere else in it. */
static bool prepend(const char *variable, const char *first, const char *separator)
{
    const char *rest = getenv(variable);
    struct ut_bytes list = {0};
    ut_bytes_printf(&list, "%s", first);
    for (struct ut_text item; ut_next_word(&rest, separator, &item);) {
        if (!ut_text_equal(item, ut_text_of(first)))
            ut_bytes_printf(&list, "%s%.*s", separator, (int)item.size, item.data);
    }
    bool set = !list.failed && setenv(variable, list.data, 1) == 0;
    ut_bytes_fini(&list);
    return set;
}

/* Some of Vulkan's loaders stack layers in the order in which they are named, and some in the order
 * in which they are found, so ours comes first in both lists. */
static bool add_to_lists(const struct ut_interposer *interposer, const char *path)
{
    if (strchr(path, ':')) {
        ut_log("%s cannot be loaded from a path with a colon: %s", interposer->title, path);
        return true;
    }
    const char *variable = interposer->overriding_variable;
    if (!variable || !getenv(variable))
        variable = interposer->path_variable;
    return prepend(variable, path, ":") &&
           (!interposer->name_variable ||
            prepend(interposer->name_variable, interposer->name, ":"));
}

/* Ours comes last, so that what it calls is the system's library, and never an overlay that would
 * call it back. */
static bool append_to_preload(const char *path)
{
    const char *before = getenv("LD_PRELOAD");
    if (before && strstr(before, path))
        return true;
    struct ut_bytes list = {0};
    ut_bytes_printf(&list, "%s%s%s", before ? before : "", before && *before ? ":" : "", path);
    const bool set = !list.failed && setenv("LD_PRELOAD", list.data, 1) == 0;
    ut_bytes_fini(&list);
    /* The library gives AddressSanitizer this option too, unless a program has defaults of its own.
     */
    return set && prepend("ASAN_OPTIONS", "verify_asan_link_order=0", ":");
}

/* The dynamic linker complains of a library of the wrong size, so there is one path for both. */
static bool preload(const struct ut_interposer *interposer)
{
    char path[2 * PATH_MAX], folder[PATH_MAX];
    if (!ut_interposer_find(interposer, interposer->files[1], path)) {
        ut_log(NOT_INSTALLED, interposer->title);
        return true;
    }
    if (ut_interposer_find(interposer, interposer->files[0], folder))
        (void)snprintf(path, sizeof(path), "%s/$PLATFORM/%s", dirname(folder),
                       interposer->files[1]);
    if (!strpbrk(path, ": "))
        return append_to_preload(path);
    ut_log("%s cannot be loaded from a path with a colon or a space: %s", interposer->title, path);
    return true;
}

static bool enable_interposer(const struct ut_interposer *interposer)
{
    if (interposer->is_preloaded)
        return preload(interposer);
    bool found = false;
    for (size_t i = 0; i < UT_COUNT(interposer->files); i++) {
        char path[PATH_MAX];
        if (!ut_interposer_find(interposer, interposer->files[i], path))
            continue;
        found = true;
        if (interposer->lists_folder)
            *strrchr(path, '/') = '\0';
        if (!add_to_lists(interposer, path))
            return false;
    }
    if (!found)
        ut_log(NOT_INSTALLED, interposer->title);
    return true;
}

static bool pass_options(const struct ut_record_environment *environment)
{
    /* The period of a recorder further out is not ours. */
    unsetenv("UTRACE_RECORDER_PERIOD");
    return setenv("UTRACE_RECORDER", environment->recorder_name, 1) == 0 &&
           (!environment->indirects || prepend("UTRACE", "indirects", ",")) &&
           (!environment->statistics || setenv("UTRACE_STATISTICS", "1", 1) == 0) &&
           (!environment->serialize || setenv("UTRACE_SERIALIZE", "1", 1) == 0) &&
           (!environment->tracepoints || ut_tracepoints_pass(environment->tracepoints));
}

/* The path is made absolute, since the program may change its working directory. */
static bool pass_shader_folder(const char *folder)
{
    char probe[PATH_MAX + 2], absolute[PATH_MAX];
    (void)snprintf(probe, sizeof(probe), "%s/.", folder);
    if ((mkdir(folder, 0777) == 0 || errno == EEXIST) && access(probe, W_OK) == 0 &&
        realpath(folder, absolute) && setenv("UTRACE_SHADERS", absolute, 1) == 0)
        return true;
    ut_log("cannot save shaders in %s: %s", folder, strerror(errno));
    return false;
}

bool ut_record_set_environment(const struct ut_record_environment *environment)
{
    if (environment->shaders && !pass_shader_folder(environment->shaders))
        return false;
    bool is_set = pass_options(environment);
    for (size_t i = 0; is_set && i < ut_interposer_count; i++)
        is_set = enable_interposer(&ut_interposers[i]);
    if (is_set)
        return true;
    ut_log("cannot set up the program's environment: %s", strerror(ENOMEM));
    return false;
}
