/* utrace report */
#include "commands.h"
#include "options.h"
#include "report/json.h"
#include "report/page.h"
#include "report/request.h"
#include "report/summary.h"

static const char help[] =
    "Usage: utrace report [--json | --html FILE] [--frames A:B] [--time A:B] [--frame-on NAME]\n"
    "                     [--by ARG,...] [--top N] TRACE\n"
    "\n"
    "Says what limits a program, which of its work costs most, and why its worst frames were\n"
    "slow. TRACE is a Perfetto file, Chrome's JSON, or Mesa's text, CSV or JSON, plain or gzip;\n"
    "- is standard input.\n"
    "\n"
    "Options:\n"
    "      --json           Print JSON, with every range unless --top is given\n"
    "      --html FILE      Write one self-contained page; - is standard output\n"
    "      --frames A:B     Only frames A to B, both included; either may be left out\n"
    "      --time A:B       Only seconds A to B, from the first event; either may be left out\n"
    "      --frame-on NAME  End a frame with each range, label or scope of this name\n"
    "      --by ARG,...     Split ranges by the values of these arguments\n"
    "      --top N          Show N rows of each list\n"
    "  -h, --help           Show this help\n"
    "\n"
    "Examples:\n"
    "  utrace report trace.pftrace\n"
    "  utrace report --frames 100: --by width,height trace.pftrace\n"
    "  utrace report --frame-on token --time 2.5: trace.pftrace\n"
    "  utrace report --by shader --top 40 mesa.csv.gz\n"
    "  utrace report --html report.html trace.pftrace\n"
    "\n"
    "Percentiles are exact, or within 1% where there are very many values.\n";

static void print_json(const struct ut_analysis *analysis, size_t top)
{
    struct ut_json json = {.out = stdout, .text_limit = SIZE_MAX};
    ut_json_open(&json, NULL, '{');
    ut_json_report_members(&json, analysis, top ? top : SIZE_MAX);
    ut_json_close(&json, '}');
}

static int report(const char *path, const struct ut_request *request, const char *html_path)
{
    struct ut_page_detail *detail = html_path ? ut_page_detail_create() : NULL;
    struct ut_analysis_options options = request->analysis;
    options.observer = detail ? &detail->observer : NULL;
    struct ut_analysis *analysis = ut_analyse(path, &options);
    if (!analysis) {
        ut_page_detail_destroy(detail);
        return UT_EXIT_FAILURE;
    }
    bool written = true;
    if (html_path)
        written = ut_write_page(analysis, detail, (size_t)request->top, html_path);
    else if (request->json)
        print_json(analysis, (size_t)request->top);
    else
        ut_print_report(analysis, (size_t)request->top, stdout);
    ut_analysis_destroy(analysis);
    ut_page_detail_destroy(detail);
    return written ? UT_EXIT_OK : UT_EXIT_FAILURE;
}

int ut_report_main(int argc, char **argv)
{
    static const struct option options[] = {
        UT_REQUEST_OPTIONS,
        {"html", required_argument, NULL, 'H'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct ut_request request = {.analysis = UT_ANALYSIS_DEFAULTS};
    const char *html_path = NULL;
    for (int option; (option = ut_next_option(argc, argv, "h", options)) != UT_OPTIONS_END;) {
        if (option == 'h') {
            fputs(help, stdout);
            return UT_EXIT_OK;
        }
        if (option == 'H')
            html_path = optarg;
        else if (!ut_request_take_option(&request, option))
            return UT_EXIT_USAGE;
    }
    if (request.json && html_path)
        return ut_usage_error("--json and --html cannot be combined");
    if (argc - optind != 1)
        return ut_usage_error("report takes one trace");
    if (html_path &&
        !(ut_output_spares_trace(html_path, argv[optind]) && ut_may_write_page(html_path)))
        return UT_EXIT_FAILURE;
    return report(argv[optind], &request, html_path);
}
