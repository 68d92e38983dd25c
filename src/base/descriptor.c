#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"

enum {
    HIGH_NUMBER = 200
};

bool ut_descriptor_adopt(struct ut_descriptor *descriptor, int fd)
{
    descriptor->fd = -1;
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return false;

    int moved = fcntl(fd, F_DUPFD_CLOEXEC, HIGH_NUMBER);
    if (moved >= 0) {
        close(fd);
        fd = moved;
    }
    *descriptor = (struct ut_descriptor){fd, status.st_dev, status.st_ino, S_ISREG(status.st_mode)};
    return true;
}

bool ut_descriptor_is_ours(const struct ut_descriptor *descriptor)
{
    struct stat status;
    return descriptor->fd >= 0 && fstat(descriptor->fd, &status) == 0 &&
           status.st_dev == descriptor->device && status.st_ino == descriptor->inode;
}

void ut_descriptor_close(struct ut_descriptor *descriptor)
{
    if (ut_descriptor_is_ours(descriptor))
        close(descriptor->fd);
    descriptor->fd = -1;
}

static bool becomes_writable(int fd, int timeout_ms)
{
    int ready = poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, timeout_ms);
    if (ready == 0)
        errno = ETIMEDOUT;
    return ready > 0;
}

static int write_all(int fd, const char *data, size_t size, int timeout_ms)
{
    /* A pipe that is writable takes PIPE_BUF bytes without blocking, whatever its flags are. */
    bool may_block = timeout_ms != UT_NEVER_WAITS && !(fcntl(fd, F_GETFL) & O_NONBLOCK);
    while (size > 0) {
        bool ready = timeout_ms == UT_NEVER_WAITS || becomes_writable(fd, timeout_ms);
        ssize_t written = ready ? write(fd, data, may_block ? UT_MIN(size, PIPE_BUF) : size) : -1;
        if (written >= 0) {
            data += written;
            size -= (size_t)written;
        } else if (errno != EINTR && errno != EAGAIN) {
            return -errno;
        }
    }
    return 0;
}

/* Discards the signal that our write raised, unless one was already pending for the program. */
static void discard_signal(int signal_number, const sigset_t *pending_before)
{
    if (sigismember(pending_before, signal_number))
        return;
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal_number);
    sigtimedwait(&one, NULL, &(struct timespec){0});
}

int ut_write_quietly(int fd, const void *data, size_t size, int timeout_ms)
{
    sigset_t quiet, mask, pending;
    sigemptyset(&quiet);
    sigaddset(&quiet, SIGPIPE);
    sigaddset(&quiet, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &quiet, &mask);
    sigpending(&pending);

    int result = write_all(fd, data, size, timeout_ms);
    if (result == -EPIPE || result == -EFBIG)
        discard_signal(result == -EPIPE ? SIGPIPE : SIGXFSZ, &pending);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return result;
}
