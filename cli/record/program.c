#include "record/program.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"

#define QUIET_WAIT_NS (2 * UT_NS_PER_S)
#define GRACE_NS (2 * UT_NS_PER_S)

static const int forwarded[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

/* What the program would have inherited without us. */
static sigset_t original_mask;
static struct sigaction original_sigchld;

static int catch_signals(void)
{
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGCHLD);
    for (size_t i = 0; i < UT_COUNT(forwarded); i++)
        sigaddset(&caught, forwarded[i]);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_sigchld);
    sigprocmask(SIG_BLOCK, &caught, &original_mask);
    return signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
}

static _Noreturn void exec_program(const struct ut_program *program, char **argv, int error_pipe)
{
    for (size_t i = 0; i < UT_COUNT(program->streams); i++) {
        if (program->streams[i])
            dup2(program->streams[i], (int)i);
    }
    sigaction(SIGCHLD, &original_sigchld, NULL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    execvp(argv[0], argv);
    int error = errno;
    _exit(write(error_pipe, &error, sizeof(error)) < 0);
}

/* A pipe that closes on exec tells a program that could not start from one that failed. */
static int spawn(struct ut_program *program, char **argv)
{
    int error = 0, error_pipe[2];
    if (pipe2(error_pipe, O_CLOEXEC) != 0)
        return errno;
    program->pid = fork();
    if (program->pid == 0)
        exec_program(program, argv, error_pipe[1]);
    if (program->pid < 0)
        error = errno;
    close(error_pipe[1]);
    if (read(error_pipe[0], &error, sizeof(error)) > 0)
        waitpid(program->pid, NULL, 0);
    close(error_pipe[0]);
    return error;
}

bool ut_program_start(struct ut_program *program, char **argv)
{
    /* A game whose launcher exits becomes our child, so we know when it has ended too. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    program->name = argv[0];
    program->has_children = true;
    program->signal_fd = catch_signals();
    int error = program->signal_fd < 0 ? errno : spawn(program, argv);
    if (error)
        ut_log("cannot run %s: %s", argv[0],
               error == ENOENT && !strchr(argv[0], '/') ? "no such program in PATH"
                                                        : strerror(error));
    return !error;
}

static void for_each_child(void (*visit)(pid_t child, void *context), void *context)
{
    char path[64], number[16];
    snprintf(path, sizeof(path), "/proc/self/task/%d/children", (int)getpid());
    FILE *children = fopen(path, "re");
    if (!children)
        return;
    while (fscanf(children, "%15s", number) == 1)
        visit((pid_t)strtol(number, NULL, 10), context);
    fclose(children);
}

static void send_signal(pid_t child, void *signal_number)
{
    kill(child, *(const int *)signal_number);
}

static void list_pid(pid_t child, void *list)
{
    ut_bytes_printf(list, " %d", (int)child);
}

static bool asks_to_stop(int signal_number)
{
    struct sigaction action;
    sigaction(signal_number, NULL, &action);
    return signal_number != SIGUSR1 && signal_number != SIGUSR2 && action.sa_handler != SIG_IGN;
}

static void stop_leftovers(struct ut_program *program)
{
    for_each_child(send_signal, &program->stop_signal);
    if (!program->give_up_ns)
        program->give_up_ns = ut_boot_ns() + GRACE_NS;
}

static void take_signal(struct ut_program *program, const struct signalfd_siginfo *info)
{
    int number = (int)info->ssi_signo;
    if (number == SIGCHLD)
        return;
    if (number == SIGUSR1 && program->keeps_usr1) {
        program->got_usr1 = true;
        return;
    }
    bool stops = asks_to_stop(number);
    if (stops)
        program->stop_signal = number;

    if (program->pid) {
        /* Ctrl-C signals our whole process group, so the program has this signal already. Many
         * programs take a second one as an order to quit without saving. */
        bool has_it =
            info->ssi_code == SI_KERNEL && number != SIGHUP && getpgid(program->pid) == getpgrp();
        if (!has_it)
            kill(program->pid, number);
    } else if (stops) {
        stop_leftovers(program);
    } else {
        for_each_child(send_signal, &number);
    }
}

static void reap(struct ut_program *program)
{
    int status;
    pid_t ended;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
        if (ended != program->pid)
            continue;
        program->pid = 0;
        program->status = status;
        program->ended_ns = ut_boot_ns();
        if (program->stop_signal)
            stop_leftovers(program);
    }
    program->has_children = ended == 0;
}

static void explain_wait(struct ut_program *program)
{
    struct ut_bytes pids = {0};
    for_each_child(list_pid, &pids);
    ut_log("%s has exited; recording goes on until the processes that it started end, or until "
           "Ctrl-C%s%.*s",
           program->name, pids.size ? ":" : "", (int)pids.size, pids.size ? pids.data : "");
    ut_bytes_fini(&pids);
    program->reported_waiting = true;
}

void ut_program_update(struct ut_program *program)
{
    struct signalfd_siginfo info;
    while (read(program->signal_fd, &info, sizeof(info)) == sizeof(info))
        take_signal(program, &info);
    reap(program);
    if (!program->pid && program->has_children && !program->reported_waiting &&
        !program->stop_signal && ut_boot_ns() - program->ended_ns > QUIET_WAIT_NS)
        explain_wait(program);
}

void ut_program_stop(struct ut_program *program)
{
    program->was_stopped = true;
    program->stop_signal = SIGTERM;
    if (program->pid)
        kill(program->pid, SIGTERM);
    else
        stop_leftovers(program);
}

bool ut_program_wait_has_timed_out(const struct ut_program *program)
{
    return program->give_up_ns && ut_boot_ns() >= program->give_up_ns;
}

int ut_program_finish(struct ut_program *program)
{
    ut_program_update(program);
    close(program->signal_fd);
    /* A late request for a snapshot, or a closed standard error, must not cost the exit status. */
    sigset_t mask = original_mask;
    sigaddset(&mask, SIGUSR1);
    sigaddset(&mask, SIGPIPE);
    sigaddset(&mask, SIGXFSZ);
    sigprocmask(SIG_SETMASK, &mask, NULL);

    if (!WIFSIGNALED(program->status))
        return WEXITSTATUS(program->status);
    int number = WTERMSIG(program->status);
    if (program->was_stopped && number == SIGTERM)
        return 0;
    ut_log("%s was killed by signal %d (%s)", program->name, number, strsignal(number));
    return 128 + number;
}
