/* Chooses the subcommand. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "commands.h"
#include "options.h"

struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
};

static int help_main(int argc, char **argv);

static const struct command commands[] = {
    {"record", ut_record_main, "Run a program and trace it"},
    {"top", ut_top_main, "Run a program, and watch where its time goes"},

    {"report", ut_report_main, "Say where the time of a trace went"},
    {"diff", ut_diff_main, "Compare traces, and tell real change from noise"},
    {"compare", ut_compare_main, "Record two commands in turn, and compare them"},

    {"convert", ut_convert_main, "Turn a Mesa or Chrome trace into a Perfetto file"},
    {"doctor", ut_doctor_main, "Check that utrace's times are right on this machine's GPUs"},

    {"help", help_main, "Show a command's options and examples"},
};

static void print_overview(FILE *out)
{
    fputs("Usage: utrace COMMAND [OPTION...]\n"
          "\n"
          "Shows where a frame's time goes, on the GPU and the CPU.\n"
          "\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < UT_COUNT(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\n"
          "Options:\n"
          "  -h, --help     Show this help\n"
          "  -V, --version  Show the version\n"
          "\n"
          "Examples:\n"
          "  utrace record -- vkcube\n"
          "  utrace top -- vkcube\n"
          "  utrace report trace.pftrace\n"
          "  utrace help report\n"
          "\n"
          "Exit status: 0 for success, 1 for a failure, 2 for wrong usage.\n",
          out);
}

static int run_command(int argc, char **argv)
{
    for (size_t i = 0; i < UT_COUNT(commands); i++) {
        if (strcmp(commands[i].name, argv[0]) == 0) {
            ut_options_begin(commands[i].name);
            return commands[i].run(argc, argv);
        }
    }
    return ut_usage_error("unknown command '%s'", argv[0]);
}

static int help_main(int argc, char **argv)
{
    ut_options_begin(NULL);
    if (argc > 2)
        return ut_usage_error("help takes one command");
    if (argc == 2 && argv[1][0] != '-')
        return run_command(2, (char *[]){argv[1], (char[]){"--help"}, NULL});
    print_overview(stdout);
    return UT_EXIT_OK;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    switch (ut_next_option(argc, argv, "+hV", options)) {
    case 'h':
        print_overview(stdout);
        return UT_EXIT_OK;
    case 'V':
        puts("utrace " UT_VERSION);
        return UT_EXIT_OK;
    case UT_OPTIONS_END:
        break;
    default:
        return UT_EXIT_USAGE;
    }
    if (optind >= argc) {
        print_overview(stderr);
        return UT_EXIT_USAGE;
    }
    return run_command(argc - optind, argv + optind);
}

int main(int argc, char **argv)
{
    int status = run(argc, argv);
    errno = EIO; /* stands for the cause of an earlier failure, which is gone */
    if (fflush(stdout) != 0 || ferror(stdout)) {
        ut_log("cannot write to standard output: %s", strerror(errno));
        return status == UT_EXIT_OK ? UT_EXIT_FAILURE : status;
    }
    return status;
}
