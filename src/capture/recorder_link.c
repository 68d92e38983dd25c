#include "capture/recorder_link.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"
#include "capture/buffer.h"

/* These are the same on all architectures, and older C libraries lack them. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef CLOSE_RANGE_UNSHARE
#define CLOSE_RANGE_UNSHARE 2
#endif

enum {
    CONNECT_TIMEOUT_S = 2,
    SEND_TRIES = 25,
    SEND_PAUSE_US = 10000,
    SMALL_BUFFER_SIZE = 1 << 20,
};

socklen_t ut_recorder_address(struct sockaddr_un *address, const char *name,
                              enum ut_socket_kind kind)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t size = strnlen(name, sizeof(address->sun_path) - 1);
    /* A NUL comes before an abstract name, and after a path. */
    memcpy(address->sun_path + (kind == UT_SOCKET_ABSTRACT), name, size);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + size);
}

static int connect_to_recorder(int socket_fd, const char *name, enum ut_socket_kind kind,
                               struct ucred *recorder)
{
    struct sockaddr_un address;
    socklen_t length = ut_recorder_address(&address, name, kind), size = sizeof(*recorder);
    struct timeval timeout = {.tv_sec = CONNECT_TIMEOUT_S};
    setsockopt(socket_fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
    if (TEMP_FAILURE_RETRY(connect(socket_fd, (struct sockaddr *)&address, length)) != 0 ||
        getsockopt(socket_fd, SOL_SOCKET, SO_PEERCRED, recorder, &size) != 0)
        return -errno;
    /* Once the recorder has gone, another user could listen under its name. */
    return recorder->uid == geteuid() || recorder->uid == 0 ? 0 : -EACCES;
}

static int create_buffer(int memory_fd, size_t size)
{
    /* The limit on file sizes holds for shared memory too, and going past it raises a signal. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
        size = (size_t)limit.rlim_cur / UT_CHUNK_SIZE * UT_CHUNK_SIZE;
    if (size < UT_MIN_REGION_SIZE)
        return -EFBIG;
    /* The seal forbids shrinking the memory, which would kill the recorder with SIGBUS. */
    if (ftruncate(memory_fd, (off_t)size) != 0 || fcntl(memory_fd, F_ADD_SEALS, F_SEAL_SHRINK) != 0)
        return -errno;
    return ut_buffer_create(memory_fd, size);
}

/* A message of one byte, with room for one descriptor. */
struct fd_message {
    struct msghdr message;
    struct iovec body;
    char byte;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct msghdr *init_message(struct fd_message *storage)
{
    *storage = (struct fd_message){
        .message = {.msg_iov = &storage->body,
                    .msg_iovlen = 1,
                    .msg_control = storage->control,
                    .msg_controllen = sizeof(storage->control)},
        .body = {&storage->byte, 1},
    };
    return &storage->message;
}

static int send_descriptor(int socket_fd, int fd)
{
    struct fd_message storage;
    struct msghdr *message = init_message(&storage);
    struct cmsghdr *header = CMSG_FIRSTHDR(message);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(fd)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &fd, sizeof(fd));
    /* A user may have only as many descriptors on their way as a process may have open. */
    for (int tries = 1; TEMP_FAILURE_RETRY(sendmsg(socket_fd, message, MSG_NOSIGNAL)) < 0;
         tries++) {
        if (errno != ETOOMANYREFS || tries == SEND_TRIES)
            return -errno;
        usleep(SEND_PAUSE_US);
    }
    return 0;
}

int ut_recorder_receive(int socket_fd)
{
    struct fd_message storage;
    if (recvmsg(socket_fd, init_message(&storage), MSG_CMSG_CLOEXEC) < 0)
        return -errno;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&storage.message);
    int fd = -ENOMSG;
    if (header && header->cmsg_type == SCM_RIGHTS && header->cmsg_len >= CMSG_LEN(sizeof(fd)))
        memcpy(&fd, CMSG_DATA(header), sizeof(fd));
    return fd;
}

struct attempt {
    const char *name;
    size_t buffer_size;
    struct ucred recorder;
    int error;
};

/* A program that is short of address space gets a small buffer, which leaves it the rest. */
static size_t size_that_fits(size_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return size;
    void *room = mmap(NULL, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return UT_MIN(size, SMALL_BUFFER_SIZE);
    munmap(room, 2 * size);
    return size;
}

static int share_buffer(struct attempt *attempt, int socket_fd, int memory_fd)
{
    const char *name = attempt->name;
    int error = connect_to_recorder(socket_fd, name, UT_SOCKET_ABSTRACT, &attempt->recorder);
    if (error == -ECONNREFUSED && name[0] == '/')
        error = connect_to_recorder(socket_fd, name, UT_SOCKET_FILE, &attempt->recorder);
    if (!error)
        error = memory_fd < 0 ? memory_fd
                              : create_buffer(memory_fd, size_that_fits(attempt->buffer_size));
    return error ? error : send_descriptor(socket_fd, memory_fd);
}

/* It connects even where it has no buffer to send, so that the recorder counts this process as
 * missing. A lack of descriptors is the exception, because there is a second attempt. */
static int try_to_join(struct attempt *attempt)
{
    const int socket_fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (socket_fd < 0)
        return -errno;
    int memory_fd = memfd_create("utrace", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    memory_fd = memory_fd < 0 ? -errno : memory_fd;
    const int error = memory_fd == -EMFILE ? -EMFILE : share_buffer(attempt, socket_fd, memory_fd);
    if (memory_fd >= 0)
        close(memory_fd);
    close(socket_fd);
    return error;
}

/* Runs on a thread of its own. The call gives that thread a private, empty table of descriptors,
 * and leaves the program's table as it is. */
static void *join_with_own_descriptors(void *argument)
{
    struct attempt *attempt = argument;
    if (syscall(SYS_close_range, 0u, ~0u, CLOSE_RANGE_UNSHARE) == 0)
        attempt->error = try_to_join(attempt);
    return NULL;
}

static const char *describe(int error)
{
    if (error == -ETOOMANYREFS || error == -EAGAIN)
        return "too many processes are waiting for the recorder";
    return error == -EFBIG ? "the file size limit leaves no room for its buffer" : strerror(-error);
}

int ut_recorder_join(const char *name, size_t buffer_size)
{
    struct attempt attempt = {.name = name, .buffer_size = buffer_size};
    attempt.error = try_to_join(&attempt);
    pthread_t thread;
    if (attempt.error == -EMFILE &&
        ut_thread_start(&thread, "utrace-join", join_with_own_descriptors, &attempt) == 0)
        pthread_join(thread, NULL);

    const int error = attempt.error;
    if (error == -ENOENT && name[0] == '/')
        ut_log("process %d cannot reach the recorder, and runs without it: either the recorder has "
               "ended, or this is a container that does not share %.*s",
               (int)getpid(), (int)(strrchr(name, '/') - name), name);
    else if (error)
        ut_log("process %d cannot reach the recorder, and runs without it: %s", (int)getpid(),
               describe(error));
    else
        ut_buffer_add_recorder(attempt.recorder.pid);
    return error;
}
