#include "compare/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"

#define OUTPUT_SHOWN 2000

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t stop_signal, child_pid;

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    int saved_errno = errno;
    stop_signal = number;
    /* The terminal has already signalled the whole process group. */
    if (child_pid > 0 && info->si_code != SI_KERNEL)
        kill(child_pid, number);
    errno = saved_errno;
}

static void catch_signals(void)
{
    const struct sigaction action = {.sa_sigaction = on_signal,
                                     .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < UT_COUNT(stop_signals); i++) {
        struct sigaction earlier;
        sigaction(stop_signals[i], NULL, &earlier);
        if (earlier.sa_handler != SIG_IGN)
            sigaction(stop_signals[i], &action, NULL);
    }
    /* Where it is ignored, a child's exit status is lost. */
    signal(SIGCHLD, SIG_DFL);
}

bool ut_recorder_init(struct ut_recorder *recorder)
{
    if (recorder->keep_folder && mkdir(recorder->keep_folder, 0777) != 0 && errno != EEXIST) {
        ut_log("cannot make %s: %s", recorder->keep_folder, strerror(errno));
        return false;
    }
    catch_signals();
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    ut_bytes_printf(&recorder->folder, "%s/utrace-compare-XXXXXX", parent);
    if (mkdtemp(ut_must(recorder->folder.data)))
        return true;
    ut_log("cannot make a folder in %s: %s", parent, strerror(errno));
    ut_bytes_fini(&recorder->folder);
    return false;
}

/* Where the command's output goes, and where the recorder's own does. */
struct logs {
    char command[PATH_MAX], recorder[PATH_MAX];
};

static void show_end_of(const char *path)
{
    char text[OUTPUT_SHOWN];
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    if (fseek(file, -(long)sizeof(text), SEEK_END) != 0)
        rewind(file);
    size_t size = fread(text, 1, sizeof(text), file);
    fclose(file);
    if (size)
        ut_log("its output ended with:\n%.*s", (int)size - (text[size - 1] == '\n'), text);
}

/* Returns the status from waitpid(), or -1 with errno set. */
static int spawn_and_wait(const char *const *argv, const struct logs *logs)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    int flags = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, logs->command, flags, 0600);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, logs->recorder, flags, 0600);
    pid_t pid;
    errno = posix_spawn(&pid, "/proc/self/exe", &files, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&files);
    if (errno)
        return -1;
    child_pid = pid;
    if (stop_signal)
        kill(pid, stop_signal);
    int status = -1;
    waitpid(pid, &status, 0);
    child_pid = 0;
    return status;
}

static int record(const struct ut_recorder *recorder, const char *command, const char *path,
                  const struct logs *logs)
{
    /* The recorder's report goes to standard error, so the command's errors join its output. */
    struct ut_bytes script = {0};
    ut_bytes_printf(&script, "exec 2>&1; %s", command);
    const char *argv[12] = {"utrace", "record", "--output", path}, **next = argv + 4;
    if (recorder->tracepoints) {
        *next++ = "--tracepoints";
        *next++ = recorder->tracepoints;
    }
    *next++ = "/bin/sh";
    *next++ = "-c";
    *next = ut_must(script.data);
    int status = spawn_and_wait(argv, logs);
    ut_bytes_fini(&script);
    return status;
}

static bool has_bytes(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > 0;
}

bool ut_recorder_run(struct ut_recorder *recorder, const char *command, const char *trace_name,
                     struct ut_bytes *path)
{
    struct logs logs;
    snprintf(logs.command, sizeof(logs.command), "%s/command.log", recorder->folder.data);
    snprintf(logs.recorder, sizeof(logs.recorder), "%s/recorder.log", recorder->folder.data);
    ut_bytes_printf(path, "%s/%s.pftrace",
                    recorder->keep_folder ? recorder->keep_folder : recorder->folder.data,
                    trace_name);
    /* A run that records nothing would leave an earlier trace to be taken for its own. */
    unlink(ut_must(path->data));

    int status = stop_signal ? 0 : record(recorder, command, path->data, &logs);
    if (stop_signal || (status == 0 && has_bytes(path->data)))
        return !stop_signal;
    if (status < 0)
        ut_log("cannot record '%s': %s", command, strerror(errno));
    else if (status == 0)
        ut_log("'%s' gave nothing to record: it must use a traced API or utrace", command);
    else
        ut_log("'%s' failed with status %d", command,
               WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    show_end_of(has_bytes(logs.command) || has_bytes(path->data) || status == 0 ? logs.command
                                                                                : logs.recorder);
    return false;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void ut_recorder_fini(struct ut_recorder *recorder)
{
    if (recorder->folder.data)
        nftw(recorder->folder.data, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    ut_bytes_fini(&recorder->folder);
    if (stop_signal) {
        signal(stop_signal, SIG_DFL);
        raise(stop_signal);
    }
}
