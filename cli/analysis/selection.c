#include "analysis/selection.h"

#include "options.h"

bool ut_option_frames(char *text, struct ut_analysis_options *options)
{
    char *colon = strchr(text, ':');
    const char *second = colon ? colon + 1 : text;
    if (colon)
        *colon = '\0';
    uint64_t first = 0, last = UINT32_MAX;
    if ((*text || !colon) && !ut_option_integer("--frames", text, 0, UINT32_MAX, &first))
        return false;
    if (*second && !ut_option_integer("--frames", second, 0, UINT32_MAX, &last))
        return false;
    if (last < first) {
        ut_usage_error("--frames %s:%s ends before it starts", text, second);
        return false;
    }
    options->first_frame = (uint32_t)first;
    options->last_frame = (uint32_t)last;
    return true;
}

static bool is_chosen(const struct ut_by *by, struct ut_text name)
{
    for (size_t i = 0; i < by->count; i++) {
        if (ut_text_equal(by->names[i], name))
            return true;
    }
    return false;
}

bool ut_option_by(const char *text, struct ut_analysis_options *options)
{
    struct ut_by *by = &options->by;
    do {
        text += strspn(text, " ");
        struct ut_text name = {text, strcspn(text, ",")};
        if (!name.size || by->count == UT_MAX_BY) {
            ut_usage_error("--by takes 1 to %d names of arguments, such as width,height",
                           UT_MAX_BY);
            return false;
        }
        if (!is_chosen(by, name))
            by->names[by->count++] = name;
        text += name.size;
    } while (*text++);
    return true;
}
