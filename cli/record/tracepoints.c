#include "record/tracepoints.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/words.h"
#include "options.h"

/* Each interposer generates an array of these. */
struct toggle {
    const char *name;
    bool on;
    const char *description;
};

#if UT_HAVE_LAYER
#include "layer_toggles.h"
#endif
#if UT_HAVE_OPENGL
#include "gl_toggles.h"
#endif
#if UT_HAVE_OPENCL
#include "cl_toggles.h"
#endif

/* It ends with an empty row. */
static const struct api {
    const char *title, *variable;
    const struct toggle *toggles;
    size_t count;
} apis[] = {
#if UT_HAVE_LAYER
    {"Vulkan", "UTRACE_VK_TRACEPOINT", layer_toggles, UT_COUNT(layer_toggles)},
#endif
#if UT_HAVE_OPENGL
    {"OpenGL", "UTRACE_GL_TRACEPOINT", gl_toggles, UT_COUNT(gl_toggles)},
#endif
#if UT_HAVE_OPENCL
    {"OpenCL", "UTRACE_CL_TRACEPOINT", cl_toggles, UT_COUNT(cl_toggles)},
#endif
    {0},
};

void ut_tracepoints_list(void)
{
    if (!apis[0].title) {
        puts("This build traces no API, and so has no tracepoints.");
        return;
    }
    puts("`name` or `+name` switches a tracepoint on and `-name` off, in order, in every API that "
         "has it.\n`all` stands for every one.");
    for (const struct api *api = apis; api->title; api++) {
        printf("\n%s\n", api->title);
        for (const struct toggle *at = api->toggles; at < api->toggles + api->count; at++)
            printf("  %-24s %-4s %s\n", at->name, at->on ? "on" : "off", at->description);
    }
}

static bool knows(const struct api *api, struct ut_text word)
{
    ut_take_toggle_sign(&word);
    for (size_t i = 0; i < api->count; i++) {
        if (ut_text_equal(word, ut_text_of(api->toggles[i].name)))
            return true;
    }
    return ut_text_equal(word, UT_TEXT("all"));
}

bool ut_tracepoints_check(const char *list)
{
    for (struct ut_text word; ut_next_word(&list, UT_WORD_SEPARATORS, &word);) {
        const struct api *api = apis;
        while (api->title && !knows(api, word))
            api++;
        if (!api->title) {
            ut_take_toggle_sign(&word);
            ut_usage_error("'%.*s' is no tracepoint; --tracepoints help lists them", (int)word.size,
                           word.data);
            return false;
        }
    }
    return true;
}

static bool pass_to(const struct api *api, const char *list)
{
    struct ut_bytes known = {0};
    for (struct ut_text word; ut_next_word(&list, UT_WORD_SEPARATORS, &word);) {
        if (knows(api, word))
            ut_bytes_printf(&known, "%s%.*s", known.size ? "," : "", (int)word.size, word.data);
    }
    const bool is_set = !known.failed && (!known.size || setenv(api->variable, known.data, 1) == 0);
    ut_bytes_fini(&known);
    return is_set;
}

bool ut_tracepoints_pass(const char *list)
{
    const struct api *api = apis;
    while (api->title && pass_to(api, list))
        api++;
    return !api->title;
}
