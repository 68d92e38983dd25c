#include "base/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <utrace/log.h>

#include "base/keep_errno.h"
#include "base/lifecycle.h"
#include "base/standard_streams.h"

#define PREFIX "utrace: "

enum {
    MAX_MESSAGE = 4096
};

/* A message takes no lock, since it may come from a signal handler. The setter fills the handler
 * that is not current, switches to it, and waits until the other one has no user left. */
static struct handler {
    u_trace_log_callback callback;
    void *data;
    atomic_uint users;
} handlers[2];
static struct handler *_Atomic current = &handlers[0];
static pthread_mutex_t setter_lock = PTHREAD_MUTEX_INITIALIZER;

static _Thread_local struct handler *running;

static void after_fork_in_child(void)
{
    pthread_mutex_init(&setter_lock, NULL);
    for (size_t i = 0; i < UT_COUNT(handlers); i++)
        handlers[i].users = running == &handlers[i];
}

void u_trace_set_log_callback(u_trace_log_callback callback, void *data)
{
    static struct ut_lifecycle_hooks hooks = {.component = UT_COMPONENT_LOG,
                                              .after_fork_in_child = after_fork_in_child};
    UT_KEEP_ERRNO;
    ut_lifecycle_register(&hooks);
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&setter_lock);
    struct handler *old = current, *fresh = old == &handlers[0] ? &handlers[1] : &handlers[0];
    fresh->callback = callback;
    fresh->data = data;
    current = fresh;
    while (old->users > (running == old))
        usleep(100);
    pthread_mutex_unlock(&setter_lock);
    pthread_setcancelstate(cancel_state, NULL);
}

/* False where there is no callback, or where the callback itself has caused this message. */
static bool pass_to_callback(const char *message)
{
    if (running)
        return false;
    struct handler *handler = current;
    for (handler->users++; handler != current; handler->users++) {
        handler->users--;
        handler = current;
    }
    const u_trace_log_callback callback = handler->callback;
    if (callback) {
        running = handler;
        callback(handler->data, message);
        running = NULL;
    }
    handler->users--;
    return callback != NULL;
}

/* Messages quote names that the program chose, and control characters in those could command a
 * terminal. */
static void replace_controls(unsigned char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if ((text[i] < 0x20 && text[i] != '\n') || text[i] == 0x7f)
            text[i] = '?';
        else if (text[i] == 0xc2 && i + 1 < size && text[i + 1] >= 0x80 && text[i + 1] < 0xa0)
            text[i] = text[i + 1] = '?';
    }
}

void ut_log(const char *format, ...)
{
    UT_KEEP_ERRNO;
    char line[MAX_MESSAGE] = PREFIX;
    size_t size = strlen(line);

    va_list args;
    va_start(args, format);
    int length = vsnprintf(line + size, sizeof(line) - size, format, args);
    va_end(args);
    size = UT_MIN(size + (size_t)UT_MAX(length, 0), sizeof(line) - 1);

    replace_controls((unsigned char *)line, size);
    if (pass_to_callback(line + strlen(PREFIX)))
        return;
    line[size++] = '\n';
    ut_write_to_stderr(line, size);
}
