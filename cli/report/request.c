#include "report/request.h"

#include "options.h"

#define MAX_SECONDS 1e9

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

/* "A:B", "A:" or ":B", in seconds. */
static bool take_time(char *text, struct ut_analysis_options *options)
{
    char *colon = strchr(text, ':');
    if (!colon) {
        ut_usage_error("--time takes seconds as A:B, A: or :B, such as 2.5:4");
        return false;
    }
    *colon = '\0';
    double from = 0, until = 0;
    if (*text && !ut_option_real("--time", text, 0, MAX_SECONDS, &from))
        return false;
    if (colon[1] && !ut_option_real("--time", colon + 1, 0, MAX_SECONDS, &until))
        return false;
    options->from_ns = (uint64_t)(from * 1e9 + 0.5);
    options->until_ns = colon[1] ? (uint64_t)(until * 1e9 + 0.5) : UINT64_MAX;
    if (options->until_ns <= options->from_ns) {
        ut_usage_error("--time %s:%s does not end after it starts", text, colon + 1);
        return false;
    }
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
    case UT_OPTION_TIME:
        return take_time(optarg, &request->analysis);
    case UT_OPTION_FRAME_ON:
        request->analysis.frame_on = ut_text_of(optarg);
        if (!*optarg)
            ut_usage_error("--frame-on takes the name of a range, a label or a scope");
        return *optarg;
    case 'b':
        return take_by(optarg, &request->analysis);
    case 't':
        return ut_option_integer("--top", optarg, 1, UINT32_MAX, &request->top);
    default:
        return false;
    }
}
