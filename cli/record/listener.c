#include "record/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "capture/recorder_link.h"

/* Returns the socket, or -1 with errno set. */
static int listen_on(const char *name, enum ut_socket_kind kind)
{
    struct sockaddr_un address;
    socklen_t length = ut_recorder_address(&address, name, kind);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 ||
        (bind(fd, (struct sockaddr *)&address, length) == 0 && listen(fd, SOMAXCONN) == 0))
        return fd;
    int error = errno;
    close(fd);
    errno = error;
    return -1;
}

/* The runtime folder has a fixed name, which a container can be told to share beforehand. */
static bool choose_path(char *path, size_t size, const char *file)
{
    const char *runtime = getenv("XDG_RUNTIME_DIR"), *temporary = getenv("TMPDIR");
    if (runtime && runtime[0] == '/' && (size_t)snprintf(path, size, "%s/utrace", runtime) < size &&
        (mkdir(path, 0700) == 0 || errno == EEXIST))
        return (size_t)snprintf(path, size, "%s/utrace/%s", runtime, file) < size;
    return (size_t)snprintf(path, size, "%s/%s",
                            temporary && temporary[0] == '/' ? temporary : "/tmp", file) < size;
}

/* It keeps nothing else open, or a pipe's reader would wait for it, and the trace would stay
 * locked. */
static _Noreturn void remove_when_pipe_ends(const char *path, int pipe_fd)
{
    prctl(PR_SET_NAME, "utrace-cleaner");
    dup2(pipe_fd, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (char byte; read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR;)
        continue;
    _exit(unlink(path) != 0);
}

/* A recorder that gets SIGKILL cannot remove its socket's file, so another process does. That one
 * has a session of its own, to outlive the process group, and is no child of ours, since recording
 * lasts until those have ended. Returns the end of the pipe that it watches, or -1. */
static int start_cleaner(const char *path)
{
    int pipe_fds[2];
    /* Process 1 would adopt the cleaner, and so would a subreaper. */
    if (getpid() == 1 || prctl(PR_SET_CHILD_SUBREAPER, 0) != 0 || pipe2(pipe_fds, O_CLOEXEC) != 0)
        return -1;
    const pid_t child = fork();
    if (child == 0) {
        if (setsid() > 0 && fork() == 0)
            remove_when_pipe_ends(path, pipe_fds[0]);
        _exit(0);
    }
    close(pipe_fds[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return pipe_fds[1];
}

bool ut_listener_open(struct ut_listener *listener)
{
    uint64_t random = 0;
    getentropy(&random, sizeof(random));
    char file[32];
    snprintf(file, sizeof(file), "utrace-%016" PRIx64, random ^ (uint64_t)getpid());

    listener->fds[1] = choose_path(listener->name, sizeof(listener->name), file)
                           ? listen_on(listener->name, UT_SOCKET_FILE)
                           : -1;
    listener->cleaner_fd = listener->fds[1] >= 0 ? start_cleaner(listener->name) : -1;
    if (listener->fds[1] < 0)
        snprintf(listener->name, sizeof(listener->name), "%s", file);
    listener->fds[0] = listen_on(listener->name, UT_SOCKET_ABSTRACT);
    if (listener->fds[0] >= 0)
        return true;
    ut_log("cannot make the recorder's socket: %s", strerror(errno));
    ut_listener_close(listener);
    return false;
}

int ut_listener_accept(const struct ut_listener *listener)
{
    int fd = -1;
    for (size_t i = 0; fd < 0 && i < UT_COUNT(listener->fds) && listener->fds[i] >= 0; i++)
        fd = accept4(listener->fds[i], NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    return fd;
}

void ut_listener_close(struct ut_listener *listener)
{
    if (listener->fds[0] >= 0)
        close(listener->fds[0]);
    if (listener->fds[1] >= 0) {
        close(listener->fds[1]);
        unlink(listener->name);
    }
    if (listener->cleaner_fd >= 0)
        close(listener->cleaner_fd);
}
