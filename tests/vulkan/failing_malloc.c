/* Linked with --wrap. Fails the library's allocation number FAIL_MALLOC_AT, on the main thread,
 * counting from the creation of the tracer, and says at exit how many there were. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <utrace/vulkan.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
struct u_trace_vk_device *
__real_u_trace_vk_device_create(const struct u_trace_vk_device_params *params);

static _Thread_local bool counting;
static long allocations;

static bool should_fail(void)
{
    const char *at = getenv("FAIL_MALLOC_AT");
    if (!counting || ++allocations != strtol(at ? at : "0", NULL, 0))
        return false;
    errno = ENOMEM;
    return true;
}

void *__wrap_malloc(size_t size)
{
    return should_fail() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return should_fail() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size)
{
    return should_fail() ? NULL : __real_realloc(old, size);
}

struct u_trace_vk_device *
__wrap_u_trace_vk_device_create(const struct u_trace_vk_device_params *params)
{
    counting = true;
    return __real_u_trace_vk_device_create(params);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

__attribute__((destructor)) static void report(void)
{
    printf("allocations %ld\n", allocations);
}
