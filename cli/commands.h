/* The subcommands. Each gets the arguments from its own name on, and returns the exit status. */
#pragma once

enum {
    UT_EXIT_OK = 0,
    UT_EXIT_FAILURE = 1,
    UT_EXIT_USAGE = 2
};

int ut_record_main(int argc, char **argv);
int ut_top_main(int argc, char **argv);
int ut_report_main(int argc, char **argv);
int ut_diff_main(int argc, char **argv);
int ut_compare_main(int argc, char **argv);
int ut_convert_main(int argc, char **argv);
int ut_doctor_main(int argc, char **argv);
