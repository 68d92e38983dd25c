#include "record/tracepoints.h"

#include <stdio.h>

#include "base/words.h"
#include "options.h"

#if UT_HAVE_LAYER
#include "layer_toggles.h"

void ut_tracepoints_list(void)
{
    puts("Tracepoints of the Vulkan layer. `name` or `+name` switches one on and `-name` off, in "
         "order;\n"
         "`all` stands for every one.\n");
    for (size_t i = 0; i < UT_COUNT(layer_toggles); i++)
        printf("  %-24s %-4s %s\n", layer_toggles[i].name, layer_toggles[i].on ? "on" : "off",
               layer_toggles[i].description);
}

static bool is_toggle(struct ut_text word)
{
    for (size_t i = 0; i < UT_COUNT(layer_toggles); i++) {
        if (ut_text_equal(word, ut_text_of(layer_toggles[i].name)))
            return true;
    }
    return ut_text_equal(word, UT_TEXT("all"));
}

bool ut_tracepoints_check(const char *list)
{
    for (struct ut_text word; ut_next_word(&list, UT_WORD_SEPARATORS, &word);) {
        ut_take_toggle_sign(&word);
        if (!is_toggle(word)) {
            ut_usage_error("'%.*s' is no tracepoint; --tracepoints help lists them", (int)word.size,
                           word.data);
            return false;
        }
    }
    return true;
}
#else
void ut_tracepoints_list(void)
{
    puts("This build has no Vulkan layer.");
}

bool ut_tracepoints_check(const char *list)
{
    ut_usage_error("cannot switch '%s': this build has no Vulkan layer", list);
    return false;
}
#endif
