/* How a copy of the library joins `utrace record`: it connects to the recorder's socket, sends its
 * region's descriptor, and disconnects. The socket has an abstract address rather than an inherited
 * descriptor, which a launcher might close, or a path, which would leave a file behind. */
#pragma once

#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Fills in the address for the value of UTRACE_RECORDER, and returns its length. */
socklen_t ut_recorder_address(struct sockaddr_un *address, const char *name);

/* Makes the buffer in shared memory and hands it to the recorder. 0, or a negative errno after a
 * message; the buffer may exist even then. */
int ut_recorder_join(const char *name, size_t buffer_size);

/* The recorder's end: returns the descriptor that came, which the caller owns, or a negative errno.
 */
int ut_recorder_receive(int socket_fd);
