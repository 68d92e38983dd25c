#include "record/environment.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/log.h"
#include "base/words.h"

#define LAYER_NAME "VK_LAYER_UTRACE_gpu"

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

/* Relative to this program, so that a prefix can be moved and a build folder needs no installing.
 */
static bool find_manifest(const char *name, char manifest[PATH_MAX])
{
    static const char *const folders[] = {UT_LAYER_FOLDER_FROM_BIN, "../layer"};
    char program[PATH_MAX], candidate[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return false;
    const char *bin = dirname(program);
    for (size_t i = 0; i < UT_COUNT(folders); i++) {
        snprintf(candidate, sizeof(candidate), "%s/%s/%s", bin, folders[i], name);
        if (realpath(candidate, manifest))
            return true;
    }
    return false;
}

/* Some loaders stack layers in the order in which they are named, and some in the order in which
 * they are found, so ours comes first in both. VK_LAYER_PATH hides VK_ADD_LAYER_PATH. */
static bool offer_manifest(const char *manifest)
{
    if (strchr(manifest, ':')) {
        ut_log("Vulkan cannot load a layer from a path with a colon: %s", manifest);
        return true;
    }
    const char *variable = getenv("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH";
    return prepend(variable, manifest, ":") && prepend("VK_INSTANCE_LAYERS", LAYER_NAME, ":");
}

/* The loader skips the manifest whose word size is not the program's. */
static bool enable_layer(void)
{
    static const char *const names[] = {"VkLayer_utrace_gpu.32.json", "VkLayer_utrace_gpu.json"};
    bool found = false;
    for (size_t i = 0; i < UT_COUNT(names); i++) {
        char manifest[PATH_MAX];
        if (!find_manifest(names[i], manifest))
            continue;
        found = true;
        if (!offer_manifest(manifest))
            return false;
    }
    if (!found)
        ut_log("the Vulkan layer is not installed beside utrace; only the program's own events are "
               "recorded");
    return true;
}

static bool pass_options(const struct ut_record_environment *environment)
{
    return setenv("UTRACE_RECORDER", environment->recorder_name, 1) == 0 &&
           (!environment->indirects || prepend("UTRACE", "indirects", ",")) &&
           (!environment->tracepoints ||
            setenv("UTRACE_VK_TRACEPOINT", environment->tracepoints, 1) == 0);
}

bool ut_record_set_environment(const struct ut_record_environment *environment)
{
    if (pass_options(environment) && enable_layer())
        return true;
    ut_log("cannot set up the program's environment: %s", strerror(ENOMEM));
    return false;
}
