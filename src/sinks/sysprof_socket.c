#include "sinks/sysprof_socket.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/log.h"

static bool has_line_with(pid_t pid, const char *file_name, const char *text)
{
    char path[64], line[PATH_MAX];
    snprintf(path, sizeof(path), "/proc/%d/%s", (int)pid, file_name);
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && fgets(line, sizeof(line), file))
        found = strstr(line, text) != NULL;
    if (file)
        fclose(file);
    return found;
}

/* One of sysprof's own programs, or one that embeds it, such as GNOME Builder. */
static bool is_sysprof(pid_t pid)
{
    return has_line_with(pid, "status", "Name:\tsysprof") ||
           has_line_with(pid, "maps", "/libsysprof-4.so") ||
           has_line_with(pid, "maps", "/libsysprof-6.so");
}

/* Sysprof makes it with socketpair(), which leaves both ends without an address. */
static bool is_socket_pair(int fd)
{
    struct sockaddr_un own = {0}, peer = {0};
    socklen_t own_size = sizeof(own), peer_size = sizeof(peer);
    return getsockname(fd, (struct sockaddr *)&own, &own_size) == 0 && own.sun_family == AF_UNIX &&
           getpeername(fd, (struct sockaddr *)&peer, &peer_size) == 0 &&
           own_size == sizeof(sa_family_t) && peer_size == sizeof(sa_family_t);
}

bool ut_is_under_sysprof(void)
{
    const char *number = secure_getenv("SYSPROF_CONTROL_FD");
    const long fd = number ? strtol(number, NULL, 10) : 0;
    /* The credentials of a pair are those of the process that made it. */
    struct ucred maker;
    socklen_t size = sizeof(maker);
    if (fd <= 0 || fd > INT_MAX || !is_socket_pair((int)fd) ||
        getsockopt((int)fd, SOL_SOCKET, SO_PEERCRED, &maker, &size) != 0 || maker.pid == getpid())
        return false;
    if (is_sysprof(maker.pid))
        return true;
    ut_log("SYSPROF_CONTROL_FD=%ld is not known to come from sysprof, and is left alone", fd);
    return false;
}
