#include "record/listener.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "capture/recorder_link.h"

#define NAME_PREFIX "utrace-"
#define NAME_DIGITS 16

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

/* False where the result is too long for a socket's name. */
static bool join_path(char *path, const char *folder, const char *file)
{
    return snprintf(path, UT_LISTENER_NAME_SIZE, "%s/%s", folder, file) < UT_LISTENER_NAME_SIZE;
}

/* The runtime folder has a fixed name, which a container can be told to share beforehand. */
static bool choose_folder(char *folder)
{
    const char *runtime = getenv("XDG_RUNTIME_DIR"), *temporary = getenv("TMPDIR");
    if (runtime && runtime[0] == '/' && join_path(folder, runtime, "utrace") &&
        (mkdir(folder, 0700) == 0 || errno == EEXIST))
        return true;
    return snprintf(folder, UT_LISTENER_NAME_SIZE, "%s",
                    temporary && temporary[0] == '/' ? temporary : "/tmp") < UT_LISTENER_NAME_SIZE;
}

static bool is_our_socket(const char *path, const char *file)
{
    const size_t prefix = strlen(NAME_PREFIX);
    struct stat status;
    return strncmp(file, NAME_PREFIX, prefix) == 0 && strlen(file + prefix) == NAME_DIGITS &&
           strspn(file + prefix, "0123456789abcdef") == NAME_DIGITS && lstat(path, &status) == 0 &&
           S_ISSOCK(status.st_mode) && status.st_uid == geteuid();
}

/* The probe is a socket of the wrong type, so a live recorder does not see it and take it for a
 * process. The kernel answers EPROTOTYPE in that case, in whichever namespace the recorder runs. */
static bool is_stale(const char *path)
{
    struct sockaddr_un address;
    const socklen_t length = ut_recorder_address(&address, path, UT_SOCKET_FILE);
    const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    const bool is_refused =
        connect(fd, (struct sockaddr *)&address, length) != 0 && errno == ECONNREFUSED;
    close(fd);
    return is_refused;
}

/* A recorder that gets SIGKILL cannot remove its socket's file, so the next one does. */
static void remove_stale_sockets(const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        char path[UT_LISTENER_NAME_SIZE];
        if (join_path(path, folder, entry->d_name) && is_our_socket(path, entry->d_name) &&
            is_stale(path))
            unlink(path);
    }
    closedir(entries);
}

/* The file gets its real name only when the socket is ready, so that another recorder never takes
 * it for a stale one. Returns the socket and sets `path`, or returns -1. */
static int listen_on_file(char *path, const char *file)
{
    char folder[UT_LISTENER_NAME_SIZE], early_path[UT_LISTENER_NAME_SIZE];
    if (!choose_folder(folder) || !join_path(path, folder, file))
        return -1;
    remove_stale_sockets(folder);

    memcpy(early_path, path, strlen(path) + 1);
    early_path[strlen(path) - NAME_DIGITS - 1] = '.';
    const int fd = listen_on(early_path, UT_SOCKET_FILE);
    if (fd < 0 || rename(early_path, path) == 0)
        return fd;
    unlink(early_path);
    close(fd);
    return -1;
}

bool ut_listener_open(struct ut_listener *listener)
{
    uint64_t random = 0;
    getentropy(&random, sizeof(random));
    char file[32];
    snprintf(file, sizeof(file), NAME_PREFIX "%0*" PRIx64, NAME_DIGITS,
             random ^ (uint64_t)getpid());

    listener->fds[1] = listen_on_file(listener->name, file);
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
