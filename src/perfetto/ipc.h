/* The socket to `traced`, and the frames that cross it. No call waits, except ut_ipc_receive().
 *
 * One thread connects, receives and disconnects; any thread may call and hang up. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/bytes.h"
#include "base/descriptor.h"

/* How long we wait for the daemon before we treat it as stalled. */
#define UT_DAEMON_PATIENCE_MS 500

enum ut_method {
    UT_METHOD_INITIALIZE,
    UT_METHOD_REGISTER_SOURCE,
    UT_METHOD_GET_COMMANDS,
    UT_METHOD_COMMIT,
    UT_METHOD_NOTIFY_STOPPED,
    UT_METHOD_COUNT,
};

struct ut_ipc {
    pthread_mutex_t lock; /* guards all but the receiver's fields; the innermost lock */
    struct ut_descriptor socket;
    int error; /* what ended the connection, as a negative errno; -EBADF if the program did */
    bool is_bound;
    uint32_t service, methods[UT_METHOD_COUNT];
    uint64_t last_request, commands_request;
    struct ut_bytes outbox;

    /* Only the receiving thread uses these. */
    struct ut_bytes inbox;
    size_t inbox_read;
    struct ut_descriptor passed; /* the last descriptor that the daemon sent */
};

#define UT_IPC_INIT                                                                  \
    {                                                                                \
        .lock = PTHREAD_MUTEX_INITIALIZER, .socket = {.fd = -1}, .error = -ENOTCONN, \
        .passed = {.fd = -1},                                                        \
    }

enum ut_ipc_news {
    UT_IPC_NOTHING,
    UT_IPC_BOUND,   /* methods can be called from now on */
    UT_IPC_COMMAND, /* a reply to UT_METHOD_GET_COMMANDS */
    UT_IPC_CLOSED,
};

/* Connects to the socket `name`, or to Perfetto's default for NULL, and asks for the producer
 * service. After false too, call ut_ipc_disconnect(). */
bool ut_ipc_connect(struct ut_ipc *ipc, const char *name);
void ut_ipc_disconnect(struct ut_ipc *ipc);

/* Waits at most `timeout_ms`. `command` is valid until the next call. */
enum ut_ipc_news ut_ipc_receive(struct ut_ipc *ipc, int timeout_ms, struct ut_text *command);

/* Sends or queues a call. Arguments whose allocation failed end the connection. 0, or the negative
 * errno that ended it. */
int ut_ipc_call(struct ut_ipc *ipc, enum ut_method method, const struct ut_bytes *arguments);

/* Sends what is queued, as far as that goes. Returns the same. */
int ut_ipc_push(struct ut_ipc *ipc);

/* How many bytes are queued. */
size_t ut_ipc_backlog(struct ut_ipc *ipc);

/* Ends the connection for the reason `error`, and wakes the receiver. */
void ut_ipc_hang_up(struct ut_ipc *ipc, int error);

/* Hangs up because of what the daemon sent, and says so once. */
void ut_ipc_refuse(struct ut_ipc *ipc);

/* In a forked child: closes our copies of the descriptors, and frees nothing. */
void ut_ipc_forget(struct ut_ipc *ipc);
