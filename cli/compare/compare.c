/* utrace compare */
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "commands.h"
#include "compare/recorder.h"
#include "diff/output.h"
#include "options.h"
#include "record/tracepoints.h"

/* Without --runs, the runs of each command double from the first number until the answer is clear,
 * they reach the second, or the time is spent. */
#define FIRST_RUNS 10
#define LOOKS 5
#define MOST_RUNS (FIRST_RUNS << (LOOKS - 1))
#define TIME_LIMIT_NS (180 * UT_NS_PER_S)

#define MAX_RUNS_OPTION 1000
#define BAR "##############################"

enum {
    RUNS = 256,
    WARMUP,
    KEEP,
    TRACEPOINTS,
};

static const char help[] =
    "Usage: utrace compare [OPTION...] 'COMMAND A' 'COMMAND B'\n"
    "\n"
    "Records two shell commands in turn, many times, and says how B differs from A, judged by how\n"
    "much the runs differ by chance.\n"
    "\n"
    "Options:\n"
    "      --runs N              Run each N times. By default it is 10 times, and on a noisy\n"
    "                            machine up to 160, until the answer is clear or 3 minutes pass.\n"
    "      --warmup N            First run each N times without counting it; 1 by default\n"
    "      --keep FOLDER         Keep the traces there, as before-N.pftrace and after-N.pftrace\n"
    "      --tracepoints LIST    Switch tracepoints, as for utrace record\n" UT_DIFF_OPTIONS_HELP
    "  -h, --help                Show this help\n"
    "\n"
    "Examples:\n"
    "  utrace compare 'old/game --benchmark' 'new/game --benchmark'\n"
    "  utrace compare --runs 20 './game' 'SHADOWS=high ./game'\n"
    "  utrace compare --fail-above 5 --markdown 'main/bench' 'branch/bench' >comment.md\n";

struct job {
    struct ut_diff_request request;
    uint64_t wanted_runs, warmups; /* for each command; 0 runs lets the noise decide */
    struct ut_recorder recorder;
    struct ut_runs runs;
    uint64_t start_ns;
    size_t done, planned; /* runs of either command, with the warm-up */
};

static void show_progress(const struct job *job)
{
    if (!isatty(STDERR_FILENO))
        return;
    int width = (int)strlen(BAR), filled = (int)((size_t)width * job->done / job->planned);
    /* The cursor goes back, so that a message replaces the bar. */
    fprintf(stderr, "\033[K[%-*.*s] %s %zu of %zu", width, filled, BAR,
            job->done < 2 * job->warmups ? "warming up, run" : "run", job->done + 1, job->planned);
    if (job->done)
        fprintf(stderr, ", about %.0f s left",
                ceil((double)(ut_boot_ns() - job->start_ns) / UT_NS_PER_S *
                     (double)(job->planned - job->done) / (double)job->done));
    fputc('\r', stderr);
}

static void erase_progress(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
}

static bool run_once(struct job *job, enum ut_side side, bool counts)
{
    char name[32] = "warm-up";
    if (counts)
        snprintf(name, sizeof(name), "%s-%zu", side == UT_BEFORE ? "before" : "after",
                 job->runs.sides[side].count + 1);
    struct ut_bytes path = {0};
    show_progress(job);
    bool recorded = ut_recorder_run(&job->recorder, job->runs.titles[side], name, &path);
    erase_progress();
    recorded = recorded && (!counts || ut_runs_add(&job->runs, side, path.data, NULL));
    /* The page reads a typical run again. */
    if (!counts || (!job->recorder.keep_folder && !job->request.html_path))
        unlink(path.data);
    ut_bytes_fini(&path);
    job->done++;
    return recorded;
}

/* The order is A B, B A, and so on, so that neither a trend nor going first favours one. */
static bool run_pair(struct job *job, bool counts)
{
    enum ut_side first = job->runs.sides[UT_BEFORE].count % 2 ? UT_AFTER : UT_BEFORE;
    return run_once(job, first, counts) && run_once(job, !first, counts);
}

static bool is_out_of_time(const struct job *job)
{
    return job->runs.sides[UT_BEFORE].count >= FIRST_RUNS &&
           ut_boot_ns() - job->start_ns > TIME_LIMIT_NS;
}

static bool run_up_to(struct job *job, size_t count)
{
    job->planned = 2 * (count + (size_t)job->warmups);
    while (job->done < 2 * job->warmups) {
        if (!run_pair(job, false))
            return false;
    }
    while (job->done < job->planned && (job->wanted_runs || !is_out_of_time(job))) {
        if (!run_pair(job, true))
            return false;
    }
    return true;
}

static bool is_clear(const struct ut_comparison *comparison)
{
    return !comparison->comparable || ut_comparison_fails(comparison) ||
           !ut_comparison_least_certain(comparison);
}

static int compare(struct job *job)
{
    size_t count = job->wanted_runs ? (size_t)job->wanted_runs : FIRST_RUNS;
    size_t most = job->wanted_runs ? count : MOST_RUNS;
    job->runs.options = job->request.common.analysis;
    job->runs.run_count = 2 * count;
    job->runs.alternated = true;
    job->start_ns = ut_boot_ns();
    for (int status = UT_EXIT_FAILURE; run_up_to(job, count); count *= 2) {
        struct ut_comparison comparison = {.runs = &job->runs,
                                           .threshold = job->request.threshold,
                                           .looks = job->wanted_runs ? 1 : LOOKS};
        ut_compare(&comparison);
        bool is_last = count == most || is_out_of_time(job) || is_clear(&comparison);
        if (is_last)
            status = ut_diff_output(&job->request, &comparison, (struct ut_page_detail *[2]){0});
        ut_comparison_fini(&comparison);
        if (is_last)
            return status;
    }
    return UT_EXIT_FAILURE;
}

/* It is better to learn of a wrong path now than after all the runs. */
static bool can_write_page(const char *path)
{
    if (path && !ut_may_write_page(path))
        return false;
    if (!path || strcmp(path, "-") == 0 || access(path, W_OK) == 0)
        return true;
    char *copy = ut_must(strdup(path));
    bool can = access(path, F_OK) != 0 && access(dirname(copy), W_OK) == 0;
    if (!can)
        ut_log("cannot write %s: %s", path, strerror(errno));
    free(copy);
    return can;
}

static bool take_option(struct job *job, int option)
{
    switch (option) {
    case RUNS:
        return ut_option_integer("--runs", optarg, 1, MAX_RUNS_OPTION, &job->wanted_runs);
    case WARMUP:
        return ut_option_integer("--warmup", optarg, 0, MAX_RUNS_OPTION, &job->warmups);
    case KEEP:
        job->recorder.keep_folder = optarg;
        return true;
    case TRACEPOINTS:
        job->recorder.tracepoints = optarg;
        return ut_tracepoints_check(optarg);
    default:
        return ut_diff_take_option(&job->request, option);
    }
}

int ut_compare_main(int argc, char **argv)
{
    static const struct option options[] = {
        UT_DIFF_OPTIONS,
        {"runs", required_argument, NULL, RUNS},
        {"warmup", required_argument, NULL, WARMUP},
        {"keep", required_argument, NULL, KEEP},
        {"tracepoints", required_argument, NULL, TRACEPOINTS},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct job job = {.request = UT_DIFF_REQUEST_DEFAULTS, .warmups = 1};
    for (int option; (option = ut_next_option(argc, argv, "h", options)) != UT_OPTIONS_END;) {
        if (option == 'h') {
            fputs(help, stdout);
            return UT_EXIT_OK;
        }
        if (!take_option(&job, option))
            return UT_EXIT_USAGE;
    }
    if (argc - optind != 2)
        return ut_usage_error("compare takes two commands, each in quotes");
    job.runs.titles[UT_BEFORE] = argv[optind];
    job.runs.titles[UT_AFTER] = argv[optind + 1];

    int status = can_write_page(job.request.html_path) && ut_recorder_init(&job.recorder)
                     ? compare(&job)
                     : UT_EXIT_FAILURE;
    ut_runs_fini(&job.runs);
    ut_recorder_fini(&job.recorder);
    return status;
}
