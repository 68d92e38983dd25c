/* utrace diff */
#include <stdio.h>

#include "commands.h"
#include "diff/output.h"
#include "options.h"

/* getopt_long() returns this for a word that is no option, where its letters begin with "-". */
#define OPERAND 1

static const char help[] =
    "Usage: utrace diff [OPTION...] BEFORE AFTER\n"
    "       utrace diff [OPTION...] BEFORE... --vs AFTER...\n"
    "\n"
    "Says how the frame time (or the total GPU time) changed, which hotspots explain it, and when\n"
    "in the run. Several traces a side show how much runs differ by chance; one a side cannot.\n"
    "\n"
    "Options:\n"
    "      --vs                  Stands between the earlier runs and the later "
    "ones\n" UT_DIFF_OPTIONS_HELP "  -h, --help                Show this help\n"
    "\n"
    "Examples:\n"
    "  utrace diff before.pftrace after.pftrace\n"
    "  utrace diff --by shader --frames 100: old.csv.gz new.csv.gz\n"
    "  utrace diff --fail-above 5 --markdown main-*.pftrace --vs branch-*.pftrace\n"
    "  utrace diff --html change.html before.pftrace after.pftrace\n";

struct traces {
    UT_VECTOR(const char *) paths;
    size_t first_after; /* SIZE_MAX until --vs */
};

static bool check_traces(struct traces *traces)
{
    size_t count = traces->paths.count, from_input = 0;
    if (traces->first_after == SIZE_MAX && count == 2)
        traces->first_after = 1;
    if (!traces->first_after || traces->first_after >= count) {
        ut_usage_error("diff takes two traces, BEFORE AFTER, or several: BEFORE... --vs AFTER...");
        return false;
    }
    for (size_t i = 0; i < count; i++)
        from_input += strcmp(traces->paths.items[i], "-") == 0;
    if (from_input > 1)
        ut_usage_error("only one trace can come from standard input");
    return from_input <= 1;
}

static int diff(const struct ut_diff_request *request, const struct traces *traces)
{
    size_t count = traces->paths.count;
    for (size_t i = 0; i < count && request->html_path; i++) {
        if (!ut_output_spares_trace(request->html_path, traces->paths.items[i]))
            return UT_EXIT_FAILURE;
    }
    if (request->html_path && !ut_may_write_page(request->html_path))
        return UT_EXIT_FAILURE;
    struct ut_page_detail *details[2] = {0};
    if (request->html_path && traces->first_after == 1)
        details[UT_BEFORE] = ut_page_detail_create();
    if (request->html_path && traces->first_after == count - 1)
        details[UT_AFTER] = ut_page_detail_create();

    struct ut_runs runs = {.options = request->common.analysis, .run_count = count};
    bool read = true;
    for (size_t i = 0; i < count && read; i++) {
        enum ut_side side = i < traces->first_after ? UT_BEFORE : UT_AFTER;
        read = ut_runs_add(&runs, side, traces->paths.items[i],
                           details[side] ? &details[side]->observer : NULL);
    }
    int status = UT_EXIT_FAILURE;
    if (read) {
        struct ut_comparison comparison = {
            .runs = &runs, .threshold = request->threshold, .looks = 1};
        ut_compare(&comparison);
        status = ut_diff_output(request, &comparison, details);
        ut_comparison_fini(&comparison);
    }
    ut_page_detail_destroy(details[UT_BEFORE]);
    ut_page_detail_destroy(details[UT_AFTER]);
    ut_runs_fini(&runs);
    return status;
}

static int parse_and_diff(int argc, char **argv, struct traces *traces)
{
    static const struct option options[] = {
        UT_DIFF_OPTIONS,
        {"vs", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct ut_diff_request request = UT_DIFF_REQUEST_DEFAULTS;
    for (int option; (option = ut_next_option(argc, argv, "-h", options)) != UT_OPTIONS_END;) {
        if (option == 'h') {
            fputs(help, stdout);
            return UT_EXIT_OK;
        }
        if (option == 'v' && traces->first_after != SIZE_MAX)
            return ut_usage_error("--vs can be given only once");
        if (option == 'v')
            traces->first_after = traces->paths.count;
        else if (option == OPERAND)
            *UT_PUSH(traces->paths) = optarg;
        else if (!ut_diff_take_option(&request, option))
            return UT_EXIT_USAGE;
    }
    while (optind < argc)
        *UT_PUSH(traces->paths) = argv[optind++];
    return check_traces(traces) ? diff(&request, traces) : UT_EXIT_USAGE;
}

int ut_diff_main(int argc, char **argv)
{
    struct traces traces = {.first_after = SIZE_MAX};
    int status = parse_and_diff(argc, argv, &traces);
    free(traces.paths.items);
    return status;
}
