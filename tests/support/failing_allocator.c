#include "failing_allocator.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* AddressSanitizer allocates while it starts, before instrumented code can run. */
#define UNINSTRUMENTED __attribute__((no_sanitize("address", "undefined")))

/* The definition that this file's one hides: the sanitizer's, or else the C library's. */
#define NEXT(function)                               \
    ({                                               \
        static _Atomic(__typeof__(function) *) next; \
        if (!next)                                   \
            next = dlsym(RTLD_NEXT, #function);      \
        (__typeof__(function) *)next;                \
    })

static atomic_bool started;
static atomic_long count, first_failing, last_failing;
static const char *target, *mark;
static bool threads_fail;

void fail_allocations(long first, long last)
{
    count = 0;
    first_failing = first;
    last_failing = last;
}

long allocation_count(void)
{
    return count;
}

/* Not a constructor, since those of libraries would run and allocate before it. */
UNINSTRUMENTED static bool start(void)
{
    if (started || !environ)
        return started;
    const char *what = getenv("FAIL_WHAT");
    target = getenv("FAIL_IN") ? getenv("FAIL_IN") : program_invocation_short_name;
    mark = getenv("FAIL_MARK");
    if (what) {
        char *rest;
        long nth = strtol(what, &rest, 10);
        fail_allocations(nth, *rest == '+' ? LONG_MAX : nth);
        threads_fail = strcmp(what, "threads") == 0;
    }
    started = true;
    return true;
}

UNINSTRUMENTED static bool is_targeted(void *caller)
{
    struct dl_find_object found;
    if (!start() || _dl_find_object(caller, &found) != 0)
        return false;
    const char *path = found.dlfo_link_map->l_name;
    const char *name = path[0] ? basename(path) : program_invocation_short_name;
    return strncmp(name, target, strlen(target)) == 0;
}

UNINSTRUMENTED static bool allocation_fails(void *caller)
{
    if (!is_targeted(caller))
        return false;
    long nth = ++count;
    if (nth < first_failing || nth > last_failing)
        return false;
    if (mark)
        close(creat(mark, 0600));
    errno = ENOMEM;
    return true;
}

#define FAILS() allocation_fails(__builtin_return_address(0))

UNINSTRUMENTED void *malloc(size_t size)
{
    return FAILS() ? NULL : NEXT(malloc)(size);
}

UNINSTRUMENTED void *calloc(size_t nmemb, size_t size)
{
    return FAILS() ? NULL : NEXT(calloc)(nmemb, size);
}

UNINSTRUMENTED void *realloc(void *ptr, size_t size)
{
    return FAILS() ? NULL : NEXT(realloc)(ptr, size);
}

UNINSTRUMENTED void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    return FAILS() ? NULL : NEXT(realloc)(ptr, nmemb * size);
}

UNINSTRUMENTED void *aligned_alloc(size_t alignment, size_t size)
{
    return FAILS() ? NULL : NEXT(aligned_alloc)(alignment, size);
}

UNINSTRUMENTED char *strdup(const char *s)
{
    size_t size = strlen(s) + 1;
    char *copy = FAILS() ? NULL : NEXT(malloc)(size);
    return copy ? memcpy(copy, s, size) : NULL;
}

UNINSTRUMENTED void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    return FAILS() ? MAP_FAILED : NEXT(mmap64)(addr, len, prot, flags, fd, offset);
}

int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg)
{
    if (is_targeted(__builtin_return_address(0)) && threads_fail)
        return EAGAIN;
    return NEXT(pthread_create)(newthread, attr, start_routine, arg);
}
