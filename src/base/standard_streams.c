#include "base/standard_streams.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/keep_errno.h"

enum {
    STDERR_TIMEOUT_MS = 500
};

/* By number. An `fd` of -1 means that it was closed. */
static struct ut_descriptor at_load[STDERR_FILENO + 1];
static bool is_loaded;

__attribute__((constructor(101))) static void note_standard_streams(void)
{
    UT_KEEP_ERRNO;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        struct stat status;
        at_load[fd].fd = -1;
        if (fstat(fd, &status) == 0)
            at_load[fd] =
                (struct ut_descriptor){.fd = fd, .device = status.st_dev, .inode = status.st_ino};
    }
    is_loaded = true;
}

/* A descriptor that closes on exec was neither inherited nor made by dup2(). */
static bool may_be_stream(int fd)
{
    return (!is_loaded || at_load[fd].fd >= 0) && fcntl(fd, F_GETFD) == 0;
}

static bool is_unchanged(int fd)
{
    return !is_loaded || ut_descriptor_is_ours(&at_load[fd]);
}

void ut_write_to_stderr(const void *data, size_t size)
{
    const int fd = STDERR_FILENO;
    if (is_unchanged(fd) || (may_be_stream(fd) && (isatty(fd) || (fcntl(fd, F_GETFL) & O_APPEND))))
        ut_write_quietly(fd, data, size, STDERR_TIMEOUT_MS);
}

bool ut_stdout_is_usable(void)
{
    const int fd = STDOUT_FILENO;
    struct stat status;
    return is_unchanged(fd) ||
           (may_be_stream(fd) && fstat(fd, &status) == 0 && !S_ISSOCK(status.st_mode));
}
