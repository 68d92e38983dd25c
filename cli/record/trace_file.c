#include "record/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"

void ut_trace_file_follow(struct ut_trace_file *file, const char *path)
{
    struct stat status;
    const bool is_regular = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    snprintf(file->path, sizeof(file->path), "%s", path);
    file->fd = is_regular ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

static bool is_at(const char *path, const struct stat *ours)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == ours->st_dev &&
           status.st_ino == ours->st_ino;
}

static bool find_moved(struct ut_trace_file *file, const struct stat *ours)
{
    char link[32], path[PATH_MAX];
    snprintf(link, sizeof(link), "/proc/self/fd/%d", file->fd);
    if (!realpath(link, path) || !is_at(path, ours))
        return false;
    ut_log("%s was moved during the recording", file->path);
    memcpy(file->path, path, strlen(path) + 1);
    return true;
}

/* Never replaces a file that has taken the name. 0, or an errno. */
static int write_again(const struct ut_trace_file *file)
{
    const int fd = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return errno;
    ssize_t size;
    while ((size = sendfile(fd, file->fd, NULL, 1 << 30)) > 0)
        continue;
    const int error = size < 0 ? errno : 0;
    return close(fd) != 0 && !error ? errno : error;
}

bool ut_trace_file_recover(struct ut_trace_file *file)
{
    struct stat ours;
    if (file->fd < 0 || fstat(file->fd, &ours) != 0 || is_at(file->path, &ours) ||
        find_moved(file, &ours))
        return true;
    const int error = write_again(file);
    if (error)
        ut_log("%s was deleted during the recording, and cannot be written again: %s", file->path,
               strerror(error));
    else
        ut_log("%s was deleted during the recording, and has been written again", file->path);
    return !error;
}

void ut_trace_file_close(struct ut_trace_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
}
