/* The thread that keeps the connection to the daemon, and the data sources that it registers. */
#include "perfetto/producer.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/keep_errno.h"
#include "base/log.h"
#include "base/thread.h"
#include "perfetto/encode.h"
#include "perfetto/recordings.h"

enum {
    FIRST_RETRY_MS = 50,
    LAST_RETRY_MS = 2000,
    /* A wait on a descriptor that the program has closed and reused would never end. */
    RECHECK_MS = 1000,
    /* A quarter of a second at a million scopes a second. Only pages in use take memory. */
    SHARED_MEMORY_SIZE = 8 << 20,
    MAX_SOURCES = 32,
    MAX_SUFFIX = 64,
    MAX_SOURCE_NAME = sizeof(UT_SOURCE_GPU ".") + MAX_SUFFIX,
};

enum field {
    INITIALIZE_PAGE_SIZE = 1,
    INITIALIZE_MEMORY_SIZE = 2,
    INITIALIZE_PRODUCER_NAME = 3,
};

static struct ut_ipc ipc = UT_IPC_INIT;

/* Held while calling the host, so never taken by ut_producer_start(). */
static pthread_mutex_t recordings_lock = PTHREAD_MUTEX_INITIALIZER;
static struct ut_recordings recordings = {.ipc = &ipc};

/* Guards the fields below. Nothing here is allocated, so a forked child finds it all usable. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char suffixed_sources[MAX_SOURCES][MAX_SOURCE_NAME];
static size_t suffixed_count;
static bool is_running, is_registered;
static pthread_t thread;
static const char *socket_name;

static atomic_uint is_stopping;

static void register_source(const char *name)
{
    struct ut_bytes arguments = {0};
    ut_source_describe(&arguments, ut_text_of(name));
    ut_ipc_call(&ipc, UT_METHOD_REGISTER_SOURCE, &arguments);
    ut_bytes_fini(&arguments);
}

static void introduce(void)
{
    struct ut_bytes arguments = {0};
    ut_pb_uint(&arguments, INITIALIZE_PAGE_SIZE, UT_PAGE_SIZE);
    ut_pb_uint(&arguments, INITIALIZE_MEMORY_SIZE, SHARED_MEMORY_SIZE);
    ut_pb_text(&arguments, INITIALIZE_PRODUCER_NAME, ut_text_of(program_invocation_short_name));
    ut_ipc_call(&ipc, UT_METHOD_INITIALIZE, &arguments);
    ut_bytes_fini(&arguments);
    ut_ipc_call(&ipc, UT_METHOD_GET_COMMANDS, &arguments);

    pthread_mutex_lock(&lock);
    register_source(UT_SOURCE_CPU);
    register_source(UT_SOURCE_GPU);
    for (size_t i = 0; i < suffixed_count; i++)
        register_source(suffixed_sources[i]);
    is_registered = true;
    pthread_mutex_unlock(&lock);
}

static void obey(struct ut_text command)
{
    pthread_mutex_lock(&recordings_lock);
    if (!atomic_load(&is_stopping) && !ut_recordings_obey(&recordings, command))
        ut_ipc_refuse(&ipc);
    pthread_mutex_unlock(&recordings_lock);
}

static void end_recordings(void)
{
    pthread_mutex_lock(&recordings_lock);
    ut_recordings_end(&recordings);
    pthread_mutex_unlock(&recordings_lock);
}

static void serve(void)
{
    for (enum ut_ipc_news news = UT_IPC_NOTHING;
         news != UT_IPC_CLOSED && !atomic_load(&is_stopping);) {
        struct ut_text command;
        news = ut_ipc_receive(&ipc, RECHECK_MS, &command);
        if (news == UT_IPC_BOUND)
            introduce();
        else if (news == UT_IPC_COMMAND)
            obey(command);
    }
    end_recordings();
    pthread_mutex_lock(&lock);
    is_registered = false;
    pthread_mutex_unlock(&lock);
}

static void *keep_connected(void *unused)
{
    uint64_t retry_ms = FIRST_RETRY_MS;
    while (!atomic_load(&is_stopping)) {
        uint64_t start_ns = ut_boot_ns();
        if (ut_ipc_connect(&ipc, socket_name))
            serve();
        ut_ipc_disconnect(&ipc);
        /* If the daemon keeps disconnecting at once, retry as slowly as if it were absent. */
        if (ut_boot_ns() - start_ns > LAST_RETRY_MS * UT_NS_PER_MS)
            retry_ms = FIRST_RETRY_MS;
        ut_futex_wait(&is_stopping, false, retry_ms * UT_NS_PER_MS);
        retry_ms = UT_MIN(retry_ms * 2, LAST_RETRY_MS);
    }
    return unused;
}

static bool add_source(const char *suffix)
{
    char name[MAX_SOURCE_NAME];
    if ((size_t)snprintf(name, sizeof(name), UT_SOURCE_GPU ".%s", suffix) >= sizeof(name))
        return false;
    for (size_t i = 0; i < suffixed_count; i++) {
        if (strcmp(suffixed_sources[i], name) == 0)
            return true;
    }
    if (suffixed_count == MAX_SOURCES)
        return false;
    memcpy(suffixed_sources[suffixed_count++], name, strlen(name) + 1);
    if (is_registered)
        register_source(name);
    return true;
}

void ut_producer_offer(const char *suffix)
{
    UT_KEEP_ERRNO;
    if (!suffix || !*suffix)
        return;
    pthread_mutex_lock(&lock);
    bool fits = add_source(suffix);
    pthread_mutex_unlock(&lock);
    if (!fits)
        UT_LOG_ONCE("no data source for the suffix \"%s\": there may be %d, of %d bytes each",
                    suffix, MAX_SOURCES, MAX_SUFFIX);
}

static int start_thread(const struct ut_sink_host *host)
{
    recordings.host = host;
    /* Read here, since the program may change its environment under another thread. The C library
     * keeps the old string. */
    socket_name = secure_getenv("PERFETTO_PRODUCER_SOCK_NAME");
    int error = ut_thread_start(&thread, "utrace-perfetto", keep_connected, NULL);
    is_running = !error;
    return error;
}

int ut_producer_start(const struct ut_sink_host *host)
{
    UT_KEEP_ERRNO;
    pthread_mutex_lock(&lock);
    int error = is_running || atomic_load(&is_stopping) ? 0 : start_thread(host);
    pthread_mutex_unlock(&lock);
    return error;
}

void ut_producer_stop(void)
{
    UT_KEEP_ERRNO;
    pthread_mutex_lock(&lock);
    bool must_stop = is_running && !atomic_exchange(&is_stopping, true);
    pthread_mutex_unlock(&lock);
    if (!must_stop)
        return;

    end_recordings();
    for (int i = 0; i < UT_DAEMON_PATIENCE_MS && ut_ipc_push(&ipc) == 0 && ut_ipc_backlog(&ipc);
         i++)
        nanosleep(&(struct timespec){.tv_nsec = UT_NS_PER_MS}, NULL);
    ut_ipc_hang_up(&ipc, -ESHUTDOWN);
    ut_futex_wake(&is_stopping);
    pthread_join(thread, NULL);

    pthread_mutex_lock(&lock);
    is_running = false;
    atomic_store(&is_stopping, false);
    pthread_mutex_unlock(&lock);
}

void ut_producer_forget(void)
{
    UT_KEEP_ERRNO;
    ut_ipc_forget(&ipc);
    recordings = (struct ut_recordings){.ipc = &ipc};
    pthread_mutex_init(&recordings_lock, NULL);
    pthread_mutex_init(&lock, NULL);
    is_running = is_registered = false;
    atomic_store(&is_stopping, false);
}
