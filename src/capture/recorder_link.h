/* How a copy of the library finds `utrace record`: it sends its region's descriptor in one message
 * to the socket that UTRACE_RECORDER names, and hangs up. The name is that of an abstract socket,
 * which any process in the same network namespace can reach. If it is a path, it is also that of a
 * socket file, for the other processes. A connection that brings no descriptor is a process that
 * could not make or send its region. */
#pragma once

#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

enum ut_socket_kind {
    UT_SOCKET_ABSTRACT,
    UT_SOCKET_FILE,
};

/* Fills in the address for the value of UTRACE_RECORDER, and returns its length. */
socklen_t ut_recorder_address(struct sockaddr_un *address, const char *name,
                              enum ut_socket_kind kind);

/* Makes the buffer in shared memory and hands it to the recorder. 0, or a negative errno after a
 * message; the buffer may exist even then. */
int ut_recorder_join(const char *name, size_t buffer_size);

/* The recorder's end: returns the descriptor that came, which the caller owns, or a negative errno.
 */
int ut_recorder_receive(int socket_fd);
