#include "top/rescuer.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void restore(const struct ut_terminal_state *terminal)
{
    /* The shell may have set modes of its own by now, and those must stay. */
    struct termios modes;
    if (tcgetattr(STDOUT_FILENO, &modes) == 0 && modes.c_lflag == terminal->in_use.c_lflag &&
        modes.c_oflag == terminal->in_use.c_oflag && modes.c_iflag == terminal->in_use.c_iflag)
        tcsetattr(STDOUT_FILENO, TCSANOW, &terminal->original);
    if (write(STDOUT_FILENO, terminal->leave.data, terminal->leave.size) < 0)
        return;
}

static _Noreturn void rescue(int pipe_fd, const struct ut_terminal_state *terminal,
                             struct ut_program_output *output)
{
    /* A signal for top's whole process group must not end this process too. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setpgid(0, 0);
    prctl(PR_SET_NAME, "utrace-rescuer");
    close(output->program_fd);

    /* Nothing is ever written to the pipe: it ends when top does. */
    char byte;
    if (read(pipe_fd, &byte, 1) == 0) {
        restore(terminal);
        ut_program_output_release(output);
        struct pollfd program = {.fd = output->reader_fd, .events = POLLIN};
        while (poll(&program, 1, -1) > 0 && ut_program_output_read(output))
            continue;
    }
    _exit(0);
}

struct ut_rescuer ut_rescuer_start(const struct ut_terminal_state *terminal,
                                   struct ut_program_output *output)
{
    int pipe_fds[2];
    if (pipe2(pipe_fds, O_CLOEXEC) != 0)
        return (struct ut_rescuer){0};
    /* This is fork() with no signal at the child's end, which hides it from waitpid(-1). `top` ends
     * when it has no children left, and this one must not count. */
    const pid_t pid = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (pid == 0) {
        close(pipe_fds[1]);
        rescue(pipe_fds[0], terminal, output);
    }
    close(pipe_fds[0]);
    if (pid > 0)
        return (struct ut_rescuer){pid, pipe_fds[1]};
    close(pipe_fds[1]);
    return (struct ut_rescuer){0};
}

void ut_rescuer_stop(struct ut_rescuer *rescuer)
{
    if (!rescuer->pid)
        return;
    kill(rescuer->pid, SIGKILL);
    waitpid(rescuer->pid, NULL, (int)__WCLONE);
    close(rescuer->pipe_fd);
    rescuer->pid = 0;
}
