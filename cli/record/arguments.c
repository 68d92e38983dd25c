#include "record/arguments.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "commands.h"
#include "options.h"
#include "record/tracepoints.h"

enum {
    TRACEPOINTS = 256,
    INDIRECTS,
    SERIALIZE,
    STATISTICS,
    SHADERS,
    LAST,
    DELAY,
    DURATION,
    SLOW_FRAME = UT_FIRST_OWN_OPTION
};

const char ut_tracing_options_help[] =
    "      --tracepoints LIST  Switch tracepoints, as in +draw,-barrier; `help` lists them\n"
    "      --indirects         Record the arguments that indirect dispatches and draws read\n"
    "      --serialize         Drain the GPU between ranges, to show each one's cost alone\n"
    "      --statistics        Count vertices and shader invocations, to show overdraw and the\n"
    "                          cost of each pixel; and list shaders' registers and spills\n"
    "      --shaders DIR       Save each shader there, under the hash that the report shows\n"
    "      --delay SECONDS     Begin to trace only after this long\n"
    "      --duration SECONDS  Stop tracing after this long; the program runs on\n";

static void print_help(void)
{
    printf(
        "Usage: utrace record [OPTION...] -- PROGRAM [ARGUMENT...]\n"
        "\n"
        "Runs a program, traces it and every process that it starts, and says where the time "
        "went.\n"
        "\n"
        "Options:\n"
        "  -o, --output FILE       Where the trace goes; trace.pftrace by default. .gz "
        "compresses.\n"
        "%s"
        "      --last SECONDS      Keep only that much. It is written at exit, and as FILE with a\n"
        "                          number on a crash, a GPU hang, SIGUSR1 or\n"
        "                          u_trace_capture_snapshot().\n"
        "      --slow-frame MS     With --last, also write it when a frame takes longer than that\n"
        "  -h, --help              Show this help\n"
        "\n"
        "Examples:\n"
        "  utrace record -- vkcube\n"
        "  utrace record -o draws.pftrace --tracepoints +draw --indirects -- ./game --level 2\n"
        "  utrace record --delay 20 --duration 5 -- ./game\n"
        "  utrace record --last 10 --slow-frame 50 -- ./game\n"
        "\n"
        "The exit status is the program's, or 128 plus the signal that killed it.\n",
        ut_tracing_options_help);
}

static bool read_duration(const char *option, double least, double unit_ns, uint64_t *ns)
{
    double value;
    if (!ut_option_real(option, optarg, least, 1e6, &value))
        return false;
    *ns = (uint64_t)(value * unit_ns);
    return true;
}

static bool read_option(int option, struct ut_record_arguments *arguments)
{
    switch (option) {
    case 'o':
        arguments->output = optarg;
        return true;
    case TRACEPOINTS:
        arguments->environment.tracepoints = optarg;
        return ut_tracepoints_check(optarg);
    case SERIALIZE:
        arguments->environment.serialize = true;
        return true;
    case STATISTICS:
        arguments->environment.statistics = true;
        return true;
    case INDIRECTS:
        arguments->environment.indirects = true;
        return true;
    case SHADERS:
        arguments->environment.shaders = optarg;
        return true;
    case LAST:
        return read_duration("--last", 0.001, UT_NS_PER_S, &arguments->last_ns);
    case DELAY:
        return read_duration("--delay", 0, UT_NS_PER_S, &arguments->delay_ns);
    case DURATION:
        return read_duration("--duration", 0.001, UT_NS_PER_S, &arguments->duration_ns);
    default:
        return false;
    }
}

int ut_read_run_arguments(int argc, char **argv, const struct ut_run_command *command,
                          struct ut_record_arguments *arguments)
{
    static const struct option shared[] = {
        {"output", required_argument, NULL, 'o'},
        {"tracepoints", required_argument, NULL, TRACEPOINTS},
        {"indirects", no_argument, NULL, INDIRECTS},
        {"serialize", no_argument, NULL, SERIALIZE},
        {"statistics", no_argument, NULL, STATISTICS},
        {"shaders", required_argument, NULL, SHADERS},
        {"last", required_argument, NULL, LAST},
        {"delay", required_argument, NULL, DELAY},
        {"duration", required_argument, NULL, DURATION},
        {"help", no_argument, NULL, 'h'},
    };
    struct option options[UT_COUNT(shared) + UT_MAX_OWN_OPTIONS + 1] = {0};
    memcpy(options, shared, sizeof(shared));
    memcpy(options + UT_COUNT(shared), command->options, sizeof(command->options));
    *arguments = (struct ut_record_arguments){.output = "trace.pftrace"};
    /* The + stops at the program's name, so its options stay its own even without a --. */
    for (int option; (option = ut_next_option(argc, argv, "+o:h", options)) != UT_OPTIONS_END;) {
        if (option == 'h') {
            command->print_help();
            return UT_EXIT_OK;
        }
        if (option == TRACEPOINTS && strcmp(optarg, "help") == 0) {
            ut_tracepoints_list();
            return UT_EXIT_OK;
        }
        if (!(option >= UT_FIRST_OWN_OPTION ? command->take_option : read_option)(option,
                                                                                  arguments))
            return UT_EXIT_USAGE;
    }

    if (strcmp(arguments->output, "-") == 0)
        return ut_usage_error("standard output is the program's; -o needs a file");
    if (arguments->slow_frame_ns && !arguments->last_ns)
        return ut_usage_error("--slow-frame needs --last");
    if (optind == argc)
        return ut_usage_error("no program to record");
    arguments->program = argv + optind;
    return UT_EXIT_OK;
}

static bool take_slow_frame(int option, struct ut_record_arguments *arguments)
{
    (void)option;
    return read_duration("--slow-frame", 0.001, UT_NS_PER_MS, &arguments->slow_frame_ns);
}

int ut_record_read_arguments(int argc, char **argv, struct ut_record_arguments *arguments)
{
    static const struct ut_run_command record = {
        .options = {{"slow-frame", required_argument, NULL, SLOW_FRAME}},
        .take_option = take_slow_frame,
        .print_help = print_help,
    };
    return ut_read_run_arguments(argc, argv, &record, arguments);
}
