#include "sinks/gpuvis.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/hash.h"
#include "base/keep_errno.h"
#include "base/log.h"

/* Older kernels cut a marker at 1 KiB, which would take the number off its end. */
enum {
    MAX_MARKER = 1000,
    MAX_GROUP = 64,
    NUMBERS_PER_THREAD = 1024
};

static const char marker_path[] = "/sys/kernel/tracing/trace_marker";
static struct ut_descriptor marker_file;
static int open_error;
static atomic_bool takes_scopes;
static atomic_uint next_numbers;
static uint64_t process_key;

/* A pair's number is its thread's first number plus its depth. */
static _Thread_local struct {
    uint32_t first, depth;
    bool has_numbers;
} pairs;

/* Other processes and other copies of the library number their pairs too, so start at a random
 * place. */
static void choose_numbers(void)
{
    process_key =
        ut_hash_number(ut_boot_ns() ^ (uintptr_t)&next_numbers ^ (uint64_t)getpid() << 40);
    next_numbers = (unsigned)process_key;
}

static void open_marker_file(void)
{
    UT_KEEP_ERRNO;
    choose_numbers();
    if (!ut_descriptor_adopt(&marker_file, open(marker_path, O_WRONLY | O_CLOEXEC)))
        open_error = errno;
}

static bool is_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_marker_file);
    return !open_error;
}

void ut_gpuvis_take_scopes(void)
{
    takes_scopes = is_open();
    if (!takes_scopes)
        UT_LOG_ONCE("no gpuvis markers: cannot write %s: %s", marker_path, strerror(open_error));
}

bool ut_gpuvis_takes_scopes(void)
{
    return takes_scopes;
}

static void write_marker(const char *marker, int size)
{
    UT_KEEP_ERRNO;
    if (!ut_descriptor_is_ours(&marker_file)) {
        UT_LOG_ONCE("no more gpuvis markers: the program has closed our descriptor");
        return;
    }
    /* This fails while the kernel is not tracing, which is no fault. */
    ssize_t written = write(marker_file.fd, marker, (size_t)size);
    (void)written;
}

static unsigned number_at(uint32_t depth)
{
    if (!pairs.has_numbers)
        pairs.first = atomic_fetch_add(&next_numbers, NUMBERS_PER_THREAD);
    pairs.has_numbers = true;
    return (pairs.first + depth) & INT32_MAX;
}

static void write_begin(const char *group, struct ut_text name, unsigned number)
{
    /* Mesa spells its name in lower case here, and its users' filters expect that. */
    const char *prefix = strcmp(group, "Mesa") == 0 ? "mesa" : group;
    char marker[MAX_MARKER];
    int name_size =
        (int)UT_MIN(name.size, MAX_MARKER - MAX_GROUP - sizeof(": (begin_ctx=2147483647)"));
    int size = snprintf(marker, sizeof(marker), "%.*s:%.*s (begin_ctx=%u)", MAX_GROUP, prefix,
                        name_size, name.data, number);
    for (char *at = marker; (at = strpbrk(at, "\r\n"));)
        *at = ' ';
    write_marker(marker, size);
}

static void write_end(unsigned number)
{
    char marker[sizeof(" (end_ctx=2147483647)")];
    write_marker(marker, snprintf(marker, sizeof(marker), " (end_ctx=%u)", number));
}

void ut_gpuvis_begin(const char *group, struct ut_text name)
{
    if (is_open())
        write_begin(group, name, number_at(pairs.depth++));
}

void ut_gpuvis_end(void)
{
    if (pairs.depth)
        write_end(number_at(--pairs.depth));
}

/* The key differs in a forked child, whose ends therefore close none of its parent's scopes. */
static unsigned number_of(uint64_t id)
{
    return (unsigned)ut_hash_number(id ^ process_key) & INT32_MAX;
}

void ut_gpuvis_begin_with_id(const char *group, struct ut_text name, uint64_t id)
{
    if (is_open())
        write_begin(group, name, number_of(id));
}

void ut_gpuvis_end_with_id(uint64_t id)
{
    write_end(number_of(id));
}

void ut_gpuvis_after_fork(void)
{
    choose_numbers();
    memset(&pairs, 0, sizeof(pairs));
}
