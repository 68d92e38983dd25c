#include "doctor/evidence.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "analysis/memory.h"
#include "base/clock.h"

/* The workload raises SIGALRM after this long, in case the driver hangs. */
#define TIME_LIMIT_S 60

/* About ten of the scheduler's time slices. */
#define LONGER_UNIT_NS (30 * UT_NS_PER_MS)
#define LONGER_ROUNDS 5

/* Files that exist only in memory, so that an interrupted run leaves nothing behind. */
struct files {
    int run, log, trace;
    char trace_path[64];
};

bool ut_doctor_serve(const struct ut_doctor_api *api, uint32_t index)
{
    struct ut_doctor_run *run =
        mmap(NULL, sizeof(*run), PROT_READ | PROT_WRITE, MAP_SHARED, STDIN_FILENO, 0);
    if (run == MAP_FAILED)
        return false;
    alarm(TIME_LIMIT_S);
    ut_doctor_work(api, index, run);
    return true;
}

/* The user's own tracing settings would add outputs, or change the ranges that are checked. */
static _Noreturn void execute(char **argv, const struct files *files)
{
    static const char *const settings[] = {"UTRACE",
                                           "UTRACE_FILE",
                                           "UTRACE_PFTRACE",
                                           "UTRACE_RECORDER",
                                           "UTRACE_VK_TRACEPOINT",
                                           "MESA_GPU_TRACES",
                                           "UTRACE_SERIALIZE",
                                           "UTRACE_SHADERS",
                                           "UTRACE_CL_TRACEPOINT",
                                           "UTRACE_GL_TRACEPOINT"};
    for (size_t i = 0; i < UT_COUNT(settings); i++)
        unsetenv(settings[i]);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(files->run, STDIN_FILENO);
    dup2(files->log, STDOUT_FILENO);
    dup2(files->log, STDERR_FILENO);
    execv(argv[0], argv);
    _exit(EXIT_FAILURE);
}

/* Returns the exit status as a shell gives it, or -1 with errno set. */
static int run_process(char **argv, const struct files *files, struct ut_doctor_run *run)
{
    if (pwrite(files->run, run, sizeof(*run), 0) != sizeof(*run))
        return -1;
    pid_t pid = fork();
    if (pid == 0)
        execute(argv, files);
    int status;
    if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 ||
        pread(files->run, run, sizeof(*run), 0) != sizeof(*run))
        return -1;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static bool run_workload(char **argv, const struct files *files,
                         struct ut_doctor_evidence *evidence, struct ut_doctor_run *run)
{
    struct ut_bytes *problem = &evidence->problem;
    const char *when = run == &evidence->traced ? "under tracing" : "without tracing";
    int status = run_process(argv, files, run);
    if (status < 0)
        ut_bytes_printf(problem, "cannot run the workload: %s", strerror(errno));
    else if (run->problem[0])
        ut_bytes_printf(problem, "%s%s", run == &evidence->traced ? "under tracing, " : "",
                        run->problem);
    else if (status == 128 + SIGALRM)
        ut_bytes_printf(problem, "the workload did not finish in %d seconds, %s", TIME_LIMIT_S,
                        when);
    else if (status > 128)
        ut_bytes_printf(problem, "the workload crashed %s: %s", when, strsignal(status - 128));
    else if (status || !run->finished)
        ut_bytes_printf(problem, "the workload failed %s, with exit status %d", when, status);
    return !problem->size;
}

/* The recorder's last word, on where the trace is, says nothing about the device. */
static void read_messages(const struct files *files, struct ut_bytes *messages)
{
    static const char prefix[] = "utrace: ";
    FILE *log = fdopen(dup(files->log), "r");
    if (!log)
        return;
    rewind(log);
    for (char line[1024]; fgets(line, sizeof(line), log);) {
        if (strncmp(line, prefix, strlen(prefix)) == 0 && !strstr(line, "ui.perfetto.dev"))
            ut_bytes_printf(messages, "%s", line + strlen(prefix));
    }
    fclose(log);
}

struct range_finder {
    struct ut_observer observer;
    struct ut_doctor_evidence *evidence;
};

/* Numbers the dispatches from 1. A driver that is built on utrace has a track of its own too. */
static uint32_t number_dispatch(struct ut_observer *observer, const struct ut_event *event)
{
    struct ut_doctor_evidence *evidence =
        UT_CONTAINER_OF(observer, struct range_finder, observer)->evidence;
    if (event->type != UT_EVENT_RANGE || event->role != U_TRACE_ROLE_DISPATCH ||
        event->track->level == UT_LEVEL_DRIVER)
        return 0;
    evidence->clock_estimated |= event->track->clock_estimated;
    return (uint32_t)++evidence->range_count;
}

static void keep_dispatch(struct ut_observer *observer, const struct ut_analysis *analysis,
                          const struct ut_span *span, const struct ut_frame *frame)
{
    (void)analysis, (void)frame;
    struct ut_doctor_evidence *evidence =
        UT_CONTAINER_OF(observer, struct range_finder, observer)->evidence;
    if (span->tag && span->tag <= evidence->expected_range_count)
        evidence->ranges[span->tag - 1] =
            (struct ut_doctor_range){span->start_ns, span->end_ns, span->self_ns};
}

static size_t ranges_before(uint32_t round, enum ut_doctor_step step)
{
    size_t count = 0;
    for (enum ut_doctor_step each = 0; each < UT_STEP_COUNT; each++)
        count += ut_doctor_dispatch_count(each) * (round + (each < step));
    return count;
}

const struct ut_doctor_range *ut_doctor_ranges_of(const struct ut_doctor_evidence *evidence,
                                                  uint32_t round, enum ut_doctor_step step)
{
    return evidence->ranges + ranges_before(round, step);
}

static void read_ranges(const struct files *files, struct ut_doctor_evidence *evidence)
{
    evidence->expected_range_count = ranges_before(evidence->traced.round_count, 0);
    evidence->ranges =
        ut_must(calloc(evidence->expected_range_count + 1, sizeof(*evidence->ranges)));
    struct range_finder finder = {{.tag = number_dispatch, .span = keep_dispatch}, evidence};
    struct ut_analysis_options options = UT_ANALYSIS_DEFAULTS;
    options.observer = &finder.observer;
    if (lseek(files->trace, 0, SEEK_END) > 0)
        ut_analysis_destroy(ut_analyse(files->trace_path, &options));
}

/* The untraced run chooses the sizes, and is left out where they are given. */
static void run_both(uint32_t index, const struct files *files, struct ut_doctor_evidence *evidence)
{
    char self[PATH_MAX] = "", option[64];
    if (!realpath("/proc/self/exe", self)) {
        ut_bytes_printf(&evidence->problem, "cannot find utrace's own file: %s", strerror(errno));
        return;
    }
    snprintf(option, sizeof(option), "--" UT_DOCTOR_WORKLOAD_OPTION "=%s:%u", evidence->api->name,
             index);
    if (!evidence->traced.unit_size) {
        if (!run_workload((char *[]){self, "doctor", option, NULL}, files, evidence,
                          &evidence->untraced))
            return;
        evidence->traced.unit_size = evidence->untraced.unit_size;
        evidence->traced.round_count = evidence->untraced.round_count;
    }
    char *recorded[] = {self,     "record", "-o", (char *)files->trace_path, "--", self,
                        "doctor", option,   NULL};
    if (run_workload(recorded, files, evidence, &evidence->traced))
        read_ranges(files, evidence);
    read_messages(files, &evidence->messages);
}

static void collect(uint32_t index, struct ut_doctor_evidence *evidence)
{
    struct files files = {.run = memfd_create("run", MFD_CLOEXEC),
                          .log = memfd_create("log", MFD_CLOEXEC),
                          .trace = memfd_create("trace", 0)};
    snprintf(files.trace_path, sizeof(files.trace_path), "/proc/self/fd/%d", files.trace);
    if (files.run < 0 || files.log < 0 || files.trace < 0)
        ut_bytes_printf(&evidence->problem, "cannot make a temporary file: %s", strerror(errno));
    else
        run_both(index, &files, evidence);
    const int descriptors[] = {files.run, files.log, files.trace};
    for (size_t i = 0; i < UT_COUNT(descriptors); i++) {
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    }
}

void ut_doctor_collect(const struct ut_doctor_api *api, uint32_t index,
                       struct ut_doctor_evidence *evidence)
{
    *evidence = (struct ut_doctor_evidence){.api = api};
    collect(index, evidence);
}

bool ut_doctor_is_complete(const struct ut_doctor_evidence *evidence)
{
    return !evidence->problem.size && evidence->range_count == evidence->expected_range_count;
}

static uint32_t longer_unit_size(const struct ut_doctor_run *run)
{
    uint64_t unit_ns = UINT64_MAX;
    for (uint32_t round = 0; round < run->round_count; round++) {
        for (enum ut_doctor_step step = UT_STEP_SINGLE; step < UT_STEP_QUADRUPLE; step++) {
            const struct ut_doctor_submit *submit = &run->submits[round][step];
            unit_ns = UT_MIN(unit_ns, submit->until_ns - submit->from_ns);
        }
    }
    uint32_t size = run->unit_size;
    for (; 3 * unit_ns / 2 < LONGER_UNIT_NS && size < UT_DOCTOR_MAX_SIZE / 4; unit_ns *= 2)
        size *= 2;
    return size;
}

static void free_evidence(struct ut_doctor_evidence *evidence)
{
    ut_bytes_fini(&evidence->problem);
    ut_bytes_fini(&evidence->messages);
    free(evidence->ranges);
}

void ut_doctor_collect_longer(uint32_t index, struct ut_doctor_evidence *evidence)
{
    struct ut_doctor_evidence *longer = UT_NEW(struct ut_doctor_evidence);
    longer->api = evidence->api;
    longer->traced.unit_size = longer_unit_size(&evidence->traced);
    longer->traced.round_count = LONGER_ROUNDS;
    collect(index, longer);
    if (ut_doctor_is_complete(longer)) {
        evidence->longer = longer;
    } else {
        free_evidence(longer);
        free(longer);
    }
}

void ut_doctor_evidence_fini(struct ut_doctor_evidence *evidence)
{
    if (evidence->longer)
        free_evidence(evidence->longer);
    free(evidence->longer);
    free_evidence(evidence);
}
