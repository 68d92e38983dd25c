#include "top/arguments.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "commands.h"
#include "options.h"

#define DEFAULT_WINDOW_NS (5 * UT_NS_PER_S)
#define DEFAULT_INTERVAL_NS UT_NS_PER_S
#define SHORTEST_INTERVAL_S 0.05
#define LONGEST_INTERVAL_S 3600

enum {
    JSON = UT_FIRST_OWN_OPTION,
    INTERVAL,
    FRAME_ON,
};

const char ut_top_key_help[] =
    "  p, Space     Pause the figures, or go on; the program keeps running\n"
    "  s            Save the last seconds as a trace\n"
    "  b, B         Keep the present figures as a baseline; forget it\n"
    "  t            Switch tracepoints, such as draw\n"
    "  o            Sort by time, calls, name, or change since the baseline\n"
    "  Up, Down     Select a row or scroll; also k, j, PgUp, PgDn, Home, End\n"
    "  Tab          Go from the GPU's hotspots to the CPU's, and back\n"
    "  Enter        Open the selected row\n"
    "  h            List the hitches, with all their causes\n"
    "  l            Show the program's output\n"
    "  n            Show the whole verdict, and the report's notes\n"
    "  r            Show the whole report, with statistics, memory and counters\n"
    "  ?            Show these keys\n"
    "  Esc          Go back\n"
    "  Ctrl-L       Draw the screen again\n"
    "  q            Quit, and end the program; on another page, go back\n";

static void print_help(void)
{
    printf(
        "Usage: utrace top [OPTION...] -- PROGRAM [ARGUMENT...]\n"
        "\n"
        "Runs a program, and shows live where the time of its last seconds went.\n"
        "\n"
        "Options:\n"
        "      --interval SECONDS  Refresh this often; 1 by default\n"
        "      --last SECONDS      Analyse and save this much; 5 by default\n"
        "      --json              Print a line of the report's JSON at each refresh, in place of\n"
        "                          the screen. The program's output goes to standard error.\n"
        "      --frame-on NAME     End a frame with each range, label or scope of this name\n"
        "  -o, --output FILE       Save as FILE with a number; trace.pftrace by default\n"
        "%s"
        "  -h, --help              Show this help\n"
        "\n"
        "Keys:\n"
        "%s"
        "\n"
        "Examples:\n"
        "  utrace top -- vkcube\n"
        "  utrace top --delay 20 --tracepoints +draw -- ./game\n"
        "  utrace top --json --interval 5 -- ./game > figures.jsonl\n"
        "\n"
        "SIGUSR1 saves, as s does. The exit status is the program's, or 0 after q.\n",
        ut_tracing_options_help, ut_top_key_help);
}

static bool take_option(int option, struct ut_record_arguments *run)
{
    struct ut_top_arguments *arguments = UT_CONTAINER_OF(run, struct ut_top_arguments, run);
    double seconds;
    switch (option) {
    case JSON:
        arguments->json = true;
        return true;
    case INTERVAL:
        if (!ut_option_real("--interval", optarg, SHORTEST_INTERVAL_S, LONGEST_INTERVAL_S,
                            &seconds))
            return false;
        arguments->interval_ns = (uint64_t)(seconds * UT_NS_PER_S);
        return true;
    case FRAME_ON:
        arguments->frame_on = ut_text_of(optarg);
        if (!*optarg)
            ut_usage_error("--frame-on takes the name of a range, a label or a scope");
        return *optarg;
    default:
        return false;
    }
}

int ut_top_read_arguments(int argc, char **argv, struct ut_top_arguments *arguments)
{
    static const struct ut_run_command top = {
        .options = {{"json", no_argument, NULL, JSON},
                    {"interval", required_argument, NULL, INTERVAL},
                    {"frame-on", required_argument, NULL, FRAME_ON}},
        .take_option = take_option,
        .print_help = print_help,
    };
    *arguments = (struct ut_top_arguments){.interval_ns = DEFAULT_INTERVAL_NS};
    const int status = ut_read_run_arguments(argc, argv, &top, &arguments->run);
    if (!arguments->run.last_ns)
        arguments->run.last_ns = DEFAULT_WINDOW_NS;
    if (arguments->run.program && !arguments->json && !isatty(STDOUT_FILENO)) {
        arguments->run.program = NULL;
        return ut_usage_error("standard output is not a terminal; use --json, or with ssh add -t");
    }
    return status;
}
