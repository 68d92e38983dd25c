#include "record/listener.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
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

bool ut_listener_open(struct ut_listener *listener)
{
    uint64_t random = 0;
    getentropy(&random, sizeof(random));
    char file[32];
    snprintf(file, sizeof(file), "utrace-%016" PRIx64, random ^ (uint64_t)getpid());

    listener->fds[1] = choose_path(listener->name, sizeof(listener->name), file)
                           ? listen_on(listener->name, UT_SOCKET_FILE)
                           : -1;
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
}
