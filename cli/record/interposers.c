#include "record/interposers.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/macros.h"

const struct ut_interposer ut_interposers[] = {
    {
        .title = "the Vulkan layer",
        .files = {"VkLayer_utrace_gpu.32.json", "VkLayer_utrace_gpu.json"},
        .folders = {UT_DATA_FROM_BIN "/vulkan", "../layer"},
        .lists_folder = true,
        .path_variable = "VK_ADD_LAYER_PATH",
        .overriding_variable = "VK_LAYER_PATH",
        .name_variable = "VK_INSTANCE_LAYERS",
        .name = "VK_LAYER_UTRACE_gpu",
    },
#if UT_HAVE_OPENGL
    {
        .title = "the OpenGL interposer",
        .files = {"i686", "libutrace-opengl-preload.so"},
        .folders = {UT_DATA_FROM_BIN "/opengl", "../opengl"},
        .is_preloaded = true,
    },
#endif
#if UT_HAVE_OPENCL
    {
        .title = "the OpenCL layer",
        .files = {"libutrace-opencl.32.so", "libutrace-opencl.so"},
        .folders = {UT_DATA_FROM_BIN "/opencl", "../opencl"},
        .path_variable = "OPENCL_LAYERS",
    },
#endif
};

const size_t ut_interposer_count = UT_COUNT(ut_interposers);

bool ut_interposer_find(const struct ut_interposer *interposer, const char *file,
                        char path[PATH_MAX])
{
    char program[PATH_MAX], candidate[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return false;
    const char *bin = dirname(program);
    for (size_t i = 0; i < UT_COUNT(interposer->folders); i++) {
        snprintf(candidate, sizeof(candidate), "%s/%s/%s", bin, interposer->folders[i], file);
        if (realpath(candidate, path))
            return true;
    }
    return false;
}
