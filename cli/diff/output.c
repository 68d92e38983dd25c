#include "diff/output.h"

#include "commands.h"
#include "diff/json.h"
#include "diff/markdown.h"
#include "diff/text.h"
#include "options.h"

static bool take_threshold(char *text, double *threshold)
{
    size_t size = strlen(text);
    if (size > 1 && text[size - 1] == '%')
        text[size - 1] = '\0';
    return ut_option_real("--fail-above", text, 0, 100000, threshold);
}

static bool page_is_printed(const struct ut_diff_request *request)
{
    return request->html_path && strcmp(request->html_path, "-") == 0;
}

bool ut_diff_take_option(struct ut_diff_request *request, int option)
{
    if (option == 'F')
        return take_threshold(optarg, &request->threshold);
    if (option == 'H')
        request->html_path = optarg;
    else if (option == 'M')
        request->markdown = true;
    else if (!ut_request_take_option(&request->common, option))
        return false;
    if (request->common.json + request->markdown + page_is_printed(request) <= 1)
        return true;
    ut_usage_error("only one of --json, --markdown and --html - can be given");
    return false;
}

static void print_json(const struct ut_comparison *comparison, size_t top)
{
    struct ut_json json = {.out = stdout, .text_limit = SIZE_MAX};
    ut_json_open(&json, NULL, '{');
    ut_json_comparison_members(&json, comparison, top, false);
    ut_json_close(&json, '}');
}

int ut_diff_output(const struct ut_diff_request *request, const struct ut_comparison *comparison,
                   struct ut_page_detail *const details[2])
{
    size_t top = (size_t)request->common.top;
    if (request->common.json)
        print_json(comparison, top);
    else if (request->markdown)
        ut_print_comparison_markdown(comparison, top, stdout);
    else if (!page_is_printed(request))
        ut_print_comparison(comparison, top, stdout);
    fflush(stdout);
    bool written = !request->html_path ||
                   ut_write_comparison_page(comparison, details, top, request->html_path);
    if (!ut_comparison_fails(comparison))
        return written ? UT_EXIT_OK : UT_EXIT_FAILURE;
    ut_print_failures(comparison, stderr);
    return UT_EXIT_FAILURE;
}
