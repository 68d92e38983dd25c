/* Preloaded, to make calls from utrace's own code fail. SABOTAGE is "N" for the Nth allocation,
 * "N+" for it and all later ones, or "threads". SABOTAGE_IN is the start of the file name that
 * calls must come from. A failed allocation creates the file SABOTAGE_MARK. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static bool is_targeted(void *caller)
{
    Dl_info info;
    const char *target = getenv("SABOTAGE_IN");
    return target && dladdr(caller, &info) &&
           strncmp(basename(info.dli_fname), target, strlen(target)) == 0;
}

static bool allocation_fails(void *caller)
{
    static atomic_long count;
    if (!is_targeted(caller))
        return false;
    char *rest;
    long wanted = strtol(getenv("SABOTAGE"), &rest, 10), nth = ++count;
    if (wanted == 0 || (*rest == '+' ? nth < wanted : nth != wanted))
        return false;
    close(creat(getenv("SABOTAGE_MARK"), 0600));
    errno = ENOMEM;
    return true;
}

#define FAILS() allocation_fails(__builtin_return_address(0))

void *malloc(size_t size)
{
    return FAILS() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return FAILS() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return FAILS() ? NULL : __libc_realloc(ptr, size);
}

void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    return FAILS() ? NULL : __libc_realloc(ptr, nmemb * size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return FAILS() ? NULL : __libc_memalign(alignment, size);
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    __typeof__(mmap) *real = dlsym(RTLD_NEXT, "mmap64");
    return FAILS() ? MAP_FAILED : real(addr, len, prot, flags, fd, offset);
}

int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg)
{
    __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
    if (is_targeted(__builtin_return_address(0)) && strcmp(getenv("SABOTAGE"), "threads") == 0)
        return EAGAIN;
    return real(newthread, attr, start_routine, arg);
}
