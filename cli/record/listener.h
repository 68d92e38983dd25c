/* The sockets on which the recorder waits for processes: an abstract one, and for containers with a
 * network namespace of their own, a file of the same name. Not thread safe. */
#pragma once

#include <stdbool.h>

/* The library takes a name of at most 99 bytes. */
#define UT_LISTENER_NAME_SIZE 100

struct ut_listener {
    char name[UT_LISTENER_NAME_SIZE]; /* for UTRACE_RECORDER */
    /* One is readable when a process wants to join. The second is -1 where there is no file. */
    int fds[2];
};

/* False after a message. A file that cannot be made is no failure, since few programs need it.
 * It first removes the files that this user's killed recorders have left in the same folder. */
bool ut_listener_open(struct ut_listener *listener);

/* Returns a connection that the caller owns, or -1 when none is waiting. */
int ut_listener_accept(const struct ut_listener *listener);

void ut_listener_close(struct ut_listener *listener);
