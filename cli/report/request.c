#include "report/request.h"

#include "options.h"

/* "A:B", "A:", ":B" or "A". */
static bool take_frames(char *text, struct ut_analysis_options *options)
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

/* "ARG,...", which adds to the earlier ones. */
static bool take_by(const char *text, struct ut_analysis_options *options)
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

bool ut_request_take_option(struct ut_request *request, int option)
{
    switch (option) {
    case 'j':
        request->json = true;
        return true;
    case 'f':
        return take_frames(optarg, &request->analysis);
    case 'b':
        return take_by(optarg, &request->analysis);
    case 't':
        return ut_option_integer("--top", optarg, 1, UINT32_MAX, &request->top);
    default:
        return false;
    }
}
