#include "perfetto/ipc.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/log.h"
#include "perfetto/encode.h"

enum {
    LENGTH_SIZE = 4,
    MAX_FRAME = 128 << 10,
    MAX_OUTBOX = 4 << 20,
    READ_SIZE = 4 << 10,
};

enum field {
    FRAME_REQUEST_ID = 2,
    FRAME_BIND = 3,
    FRAME_BIND_REPLY = 4,
    FRAME_INVOKE = 5,
    FRAME_INVOKE_REPLY = 6,
    FRAME_ERROR = 7,
    BIND_SERVICE_NAME = 1,
    BOUND_SERVICE_ID = 2,
    BOUND_METHOD = 3,
    METHOD_ID = 1,
    METHOD_NAME = 2,
    INVOKE_SERVICE_ID = 1,
    INVOKE_METHOD_ID = 2,
    INVOKE_ARGUMENTS = 3,
    INVOKE_DROP_REPLY = 4,
    REPLY_SUCCESS = 1,
    REPLY_BODY = 3,
};

static const char *const method_names[UT_METHOD_COUNT] = {
    [UT_METHOD_INITIALIZE] = "InitializeConnection",
    [UT_METHOD_REGISTER_SOURCE] = "RegisterDataSource",
    [UT_METHOD_GET_COMMANDS] = "GetAsyncCommand",
    [UT_METHOD_COMMIT] = "CommitData",
    [UT_METHOD_NOTIFY_STOPPED] = "NotifyDataSourceStopped",
};

static void fail_locked(struct ut_ipc *ipc, int error)
{
    if (ipc->error)
        return;
    bool is_ours = ut_descriptor_is_ours(&ipc->socket);
    ipc->error = is_ours ? error : -EBADF;
    if (is_ours)
        shutdown(ipc->socket.fd, SHUT_RDWR);
}

static int push_locked(struct ut_ipc *ipc)
{
    struct ut_bytes *outbox = &ipc->outbox;
    if (outbox->failed || outbox->size > MAX_OUTBOX)
        fail_locked(ipc, -ENOMEM);
    if (!ipc->error && !ut_descriptor_is_ours(&ipc->socket))
        fail_locked(ipc, -EBADF);
    if (ipc->error || !outbox->size)
        return ipc->error;

    ssize_t sent = send(ipc->socket.fd, outbox->data, outbox->size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0) {
        outbox->size -= (size_t)sent;
        memmove(outbox->data, outbox->data + sent, outbox->size);
    } else if (errno != EAGAIN && errno != EINTR) {
        fail_locked(ipc, -errno);
    }
    return ipc->error;
}

static size_t open_frame(struct ut_ipc *ipc)
{
    size_t frame = ipc->outbox.size;
    ut_bytes_append(&ipc->outbox, &(uint32_t){0}, LENGTH_SIZE);
    ut_pb_uint(&ipc->outbox, FRAME_REQUEST_ID, ++ipc->last_request);
    return frame;
}

static int send_frame(struct ut_ipc *ipc, size_t frame)
{
    uint32_t length = htole32((uint32_t)(ipc->outbox.size - frame - LENGTH_SIZE));
    if (!ipc->outbox.failed)
        memcpy(ipc->outbox.data + frame, &length, LENGTH_SIZE);
    return push_locked(ipc);
}

static int call_locked(struct ut_ipc *ipc, enum ut_method method, struct ut_text arguments)
{
    struct ut_bytes *out = &ipc->outbox;
    size_t frame = open_frame(ipc);
    size_t invoke = ut_pb_open(out, FRAME_INVOKE);
    ut_pb_uint(out, INVOKE_SERVICE_ID, ipc->service);
    ut_pb_uint(out, INVOKE_METHOD_ID, ipc->methods[method]);
    ut_pb_bytes(out, INVOKE_ARGUMENTS, arguments);
    if (method == UT_METHOD_GET_COMMANDS)
        ipc->commands_request = ipc->last_request;
    else
        ut_pb_uint(out, INVOKE_DROP_REPLY, true);
    ut_pb_close(out, invoke);
    return send_frame(ipc, frame);
}

int ut_ipc_call(struct ut_ipc *ipc, enum ut_method method, const struct ut_bytes *arguments)
{
    pthread_mutex_lock(&ipc->lock);
    if (arguments->failed)
        fail_locked(ipc, -ENOMEM);
    int error = ipc->error ? ipc->error : call_locked(ipc, method, ut_bytes_text(arguments));
    pthread_mutex_unlock(&ipc->lock);
    return error;
}

int ut_ipc_push(struct ut_ipc *ipc)
{
    pthread_mutex_lock(&ipc->lock);
    int error = push_locked(ipc);
    pthread_mutex_unlock(&ipc->lock);
    return error;
}

size_t ut_ipc_backlog(struct ut_ipc *ipc)
{
    pthread_mutex_lock(&ipc->lock);
    size_t size = ipc->outbox.size;
    pthread_mutex_unlock(&ipc->lock);
    return size;
}

void ut_ipc_hang_up(struct ut_ipc *ipc, int error)
{
    pthread_mutex_lock(&ipc->lock);
    fail_locked(ipc, error);
    pthread_mutex_unlock(&ipc->lock);
}

/* As in Perfetto, a name that starts with @ is abstract. Returns the size, or 0 if it is too long.
 */
static socklen_t make_address(struct sockaddr_un *address, const char *name)
{
    if (!name)
        name = access("/run/perfetto", X_OK) == 0 ? "/run/perfetto/traced-producer.sock"
                                                  : "/tmp/perfetto-producer";
    size_t length = strlen(name);
    if (length >= sizeof(address->sun_path)) {
        UT_LOG_ONCE("cannot connect to %s: the name is too long for a socket", name);
        return 0;
    }
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path, name, length + 1);
    if (name[0] == '@')
        address->sun_path[0] = '\0';
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
}

static bool connect_locked(struct ut_ipc *ipc, const char *name)
{
    struct sockaddr_un address;
    socklen_t size = make_address(&address, name);
    int type = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;
    if (!size || !ut_descriptor_adopt(&ipc->socket, socket(AF_UNIX, type, 0)))
        return false;
    if (connect(ipc->socket.fd, (struct sockaddr *)&address, size) != 0) {
        if (errno == EACCES)
            UT_LOG_ONCE("no permission to connect to Perfetto's daemon at %s", address.sun_path);
        return false;
    }
    ipc->error = 0;
    size_t frame = open_frame(ipc);
    size_t bind = ut_pb_open(&ipc->outbox, FRAME_BIND);
    ut_pb_text(&ipc->outbox, BIND_SERVICE_NAME, UT_TEXT("ProducerPort"));
    ut_pb_close(&ipc->outbox, bind);
    return send_frame(ipc, frame) == 0;
}

bool ut_ipc_connect(struct ut_ipc *ipc, const char *name)
{
    pthread_mutex_lock(&ipc->lock);
    bool is_connected = connect_locked(ipc, name);
    pthread_mutex_unlock(&ipc->lock);
    return is_connected;
}

void ut_ipc_disconnect(struct ut_ipc *ipc)
{
    pthread_mutex_lock(&ipc->lock);
    ut_descriptor_close(&ipc->socket);
    ut_descriptor_close(&ipc->passed);
    ut_bytes_fini(&ipc->outbox);
    ut_bytes_fini(&ipc->inbox);
    ipc->inbox_read = 0;
    ipc->error = -ENOTCONN;
    ipc->is_bound = false;
    pthread_mutex_unlock(&ipc->lock);
}

void ut_ipc_forget(struct ut_ipc *ipc)
{
    ut_descriptor_close(&ipc->socket);
    ut_descriptor_close(&ipc->passed);
    *ipc = (struct ut_ipc)UT_IPC_INIT;
}

static bool bind_methods(struct ut_ipc *ipc, struct ut_text reply)
{
    unsigned found = 0;
    struct ut_pb_reader reader = ut_pb_reader_of(reply);
    for (struct ut_pb_field field; ut_pb_next(&reader, &field);) {
        struct ut_text name = ut_pb_find(field.bytes, METHOD_NAME).bytes;
        for (unsigned i = 0; field.number == BOUND_METHOD && i < UT_METHOD_COUNT; i++) {
            if (ut_text_equal(name, ut_text_of(method_names[i]))) {
                ipc->methods[i] = (uint32_t)ut_pb_find(field.bytes, METHOD_ID).value;
                found |= 1u << i;
            }
        }
    }
    ipc->service = (uint32_t)ut_pb_find(reply, BOUND_SERVICE_ID).value;
    ipc->is_bound = found == (1u << UT_METHOD_COUNT) - 1 && ut_pb_find(reply, REPLY_SUCCESS).value;
    return ipc->is_bound;
}

static enum ut_ipc_news refuse(struct ut_ipc *ipc)
{
    ut_ipc_refuse(ipc);
    return UT_IPC_CLOSED;
}

static enum ut_ipc_news read_frame(struct ut_ipc *ipc, struct ut_text frame,
                                   struct ut_text *command)
{
    if (!ut_pb_is_well_formed(frame) || ut_pb_find(frame, FRAME_ERROR).number)
        return refuse(ipc);
    if (!ipc->is_bound)
        return bind_methods(ipc, ut_pb_find(frame, FRAME_BIND_REPLY).bytes) ? UT_IPC_BOUND
                                                                            : refuse(ipc);
    if (ut_pb_find(frame, FRAME_REQUEST_ID).value != ipc->commands_request)
        return UT_IPC_NOTHING;
    struct ut_text reply = ut_pb_find(frame, FRAME_INVOKE_REPLY).bytes;
    if (!ut_pb_is_well_formed(reply) || !ut_pb_find(reply, REPLY_SUCCESS).value)
        return refuse(ipc);
    *command = ut_pb_find(reply, REPLY_BODY).bytes;
    return UT_IPC_COMMAND;
}

static void take_descriptors(struct ut_ipc *ipc, struct msghdr *message)
{
    const struct cmsghdr *header = CMSG_FIRSTHDR(message);
    if (!header || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS)
        return;
    for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= header->cmsg_len; at += sizeof(int)) {
        int fd;
        memcpy(&fd, CMSG_DATA(header) + at, sizeof(fd));
        ut_descriptor_close(&ipc->passed);
        ut_descriptor_adopt(&ipc->passed, fd);
    }
}

static int read_socket(struct ut_ipc *ipc)
{
    struct ut_bytes *inbox = &ipc->inbox;
    if (ipc->inbox_read) {
        inbox->size -= ipc->inbox_read;
        memmove(inbox->data, inbox->data + ipc->inbox_read, inbox->size);
        ipc->inbox_read = 0;
    }
    struct iovec room = {ut_bytes_room(inbox, READ_SIZE), READ_SIZE};
    if (!room.iov_base)
        return -ENOMEM;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_iov = &room,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof(control)};
    ssize_t size = recvmsg(ipc->socket.fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size < 0)
        return errno == EAGAIN || errno == EINTR ? 0 : -errno;
    take_descriptors(ipc, &message);
    inbox->size += (size_t)size;
    return size ? 0 : -ECONNRESET;
}

static bool wait_and_read(struct ut_ipc *ipc, int timeout_ms)
{
    pthread_mutex_lock(&ipc->lock);
    int error = push_locked(ipc);
    struct pollfd wanted = {.fd = ipc->socket.fd,
                            .events = POLLIN | (ipc->outbox.size ? POLLOUT : 0)};
    pthread_mutex_unlock(&ipc->lock);
    if (error)
        return false;
    if (poll(&wanted, 1, timeout_ms) <= 0)
        return true;

    /* The program may have closed the descriptor while we waited, which pushing checks. */
    pthread_mutex_lock(&ipc->lock);
    error = push_locked(ipc);
    if (!error)
        error = read_socket(ipc);
    if (error)
        fail_locked(ipc, error);
    pthread_mutex_unlock(&ipc->lock);
    return !error;
}

enum ut_ipc_news ut_ipc_receive(struct ut_ipc *ipc, int timeout_ms, struct ut_text *command)
{
    size_t unread = ipc->inbox.size - ipc->inbox_read;
    if (unread >= LENGTH_SIZE) {
        const char *start = ipc->inbox.data + ipc->inbox_read;
        uint32_t length;
        memcpy(&length, start, LENGTH_SIZE);
        length = le32toh(length);
        if (length > MAX_FRAME)
            return refuse(ipc);
        if (length <= unread - LENGTH_SIZE) {
            ipc->inbox_read += LENGTH_SIZE + length;
            return read_frame(ipc, (struct ut_text){start + LENGTH_SIZE, length}, command);
        }
    }
    return wait_and_read(ipc, timeout_ms) ? UT_IPC_NOTHING : UT_IPC_CLOSED;
}

void ut_ipc_refuse(struct ut_ipc *ipc)
{
    UT_LOG_ONCE("Perfetto's daemon sent a malformed message; closing the connection");
    ut_ipc_hang_up(ipc, -EPROTO);
}
