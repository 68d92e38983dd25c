/* utrace diff */
#include <math.h>

#include "base/log.h"
#include "commands.h"
#include "diff/show.h"
#include "options.h"
#include "report/request.h"

static const char help[] =
    "Usage: utrace diff [--json] [--fail-above PERCENT] [--frames A:B] [--by ARG,...] [--top N]\n"
    "                   BEFORE AFTER\n"
    "\n"
    "Matches the ranges of two traces by path, and shows how their time per frame changed, with\n"
    "a confidence interval. Traces without frames are compared per call.\n"
    "\n"
    "Options:\n"
    "      --json                Print JSON, with every range unless --top is given\n"
    "      --fail-above PERCENT  Exit with 1 if anything is slower, beyond noise, by more than "
    "this\n"
    "      --frames A:B          Only frames A to B of each trace; either may be left out\n"
    "      --by ARG,...          Split ranges by the values of these arguments\n"
    "      --top N               Show N ranges under each heading\n"
    "  -h, --help                Show this help\n"
    "\n"
    "Examples:\n"
    "  utrace diff before.pftrace after.pftrace\n"
    "  utrace diff --by shader --frames 100: old.csv.gz new.csv.gz\n"
    "  utrace diff --fail-above 5 main.pftrace branch.pftrace\n";

static bool take_threshold(char *text, double *threshold)
{
    size_t size = strlen(text);
    if (size > 1 && text[size - 1] == '%')
        text[size - 1] = '\0';
    return ut_option_real("--fail-above", text, 0, 100000, threshold);
}

/* A gate must not pass because a run recorded nothing. */
static bool passes_gate(const struct ut_comparison *comparison)
{
    size_t paths = comparison->changes.count - comparison->figure_count;
    if (paths == comparison->outcomes[UT_NEW] + comparison->outcomes[UT_GONE]) {
        ut_log("the traces have no range in common for --fail-above to check");
        return false;
    }
    ut_print_failures(comparison, stderr);
    return !comparison->failures;
}

static bool show(const struct ut_analysis *before, const struct ut_analysis *after,
                 const struct ut_request *request, double threshold)
{
    struct ut_comparison comparison = {.sides = {before, after}, .threshold = threshold};
    ut_compare(&comparison);
    if (request->json)
        ut_print_comparison_json(&comparison, (size_t)request->top, stdout);
    else
        ut_print_comparison(&comparison, (size_t)request->top, stdout);
    fflush(stdout);
    bool passes = isinf(threshold) || passes_gate(&comparison);
    free(comparison.changes.items);
    return passes;
}

static int diff(const char *before_path, const char *after_path, const struct ut_request *request,
                double threshold)
{
    struct ut_analysis *before = ut_analyse(before_path, &request->analysis);
    struct ut_analysis *after = before ? ut_analyse(after_path, &request->analysis) : NULL;
    bool passes = after && show(before, after, request, threshold);
    ut_analysis_destroy(before);
    ut_analysis_destroy(after);
    return passes ? UT_EXIT_OK : UT_EXIT_FAILURE;
}

int ut_diff_main(int argc, char **argv)
{
    static const struct option options[] = {
        UT_REQUEST_OPTIONS,
        {"fail-above", required_argument, NULL, 'F'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct ut_request request = {.analysis = UT_ANALYSIS_DEFAULTS};
    request.analysis.for_diff = true;
    double threshold = INFINITY;
    for (int option; (option = ut_next_option(argc, argv, "h", options)) != UT_OPTIONS_END;) {
        if (option == 'h') {
            fputs(help, stdout);
            return UT_EXIT_OK;
        }
        bool taken = option == 'F' ? take_threshold(optarg, &threshold)
                                   : ut_request_take_option(&request, option);
        if (!taken)
            return UT_EXIT_USAGE;
    }
    if (argc - optind != 2)
        return ut_usage_error("diff takes two traces: before and after");
    if (strcmp(argv[optind], "-") == 0 && strcmp(argv[optind + 1], "-") == 0)
        return ut_usage_error("only one trace can come from standard input");
    return diff(argv[optind], argv[optind + 1], &request, threshold);
}
