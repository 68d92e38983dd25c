/* Where the calling thread's own stack lies, so that a fiber's stack can be told from it. */
#pragma once

#include <stdint.h>

struct ut_stack_bounds {
    uintptr_t start, size; /* both 0 where it cannot be found */
};

/* It may read /proc, so call it once for each thread. Unlike pthread_getattr_np() it allocates
 * nothing, so it is safe in a signal handler and in the program's allocator. It changes errno. */
struct ut_stack_bounds ut_stack_bounds(void);
