/* A program whose allocator has scopes, and which the library therefore traces by calling it. */
#include <stdlib.h>

#include <utrace/cpu.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

void *malloc(size_t size)
{
    U_TRACE_SCOPE("malloc %zu", size);
    return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    U_TRACE_SCOPE("calloc %zu", nmemb);
    return __libc_calloc(nmemb, size);
}

int main(void)
{
    U_TRACE_SCOPE("frame %d", 1);
    void *volatile first = malloc(12345), *volatile second = calloc(3, 1000);
    free(first);
    free(second);
    return 0;
}
