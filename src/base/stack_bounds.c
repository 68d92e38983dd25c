#include "base/stack_bounds.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/macros.h"

/* A stack may be unlimited. */
#define MAX_MAIN_STACK ((uintptr_t)256 << 20)

/* The thread that the process started with, if that one loaded the library. The id of a thread does
 * not tell, since a forked child's only thread keeps the stack that it had. */
static pthread_t initial_thread;
static bool knows_initial_thread;

__attribute__((constructor(101))) static void note_initial_thread(void)
{
    initial_thread = pthread_self();
    knows_initial_thread = gettid() == getpid();
}

/* The kernel puts the program's file name at the top of the first stack. */
static struct ut_stack_bounds main_stack(void)
{
    uintptr_t top = getauxval(AT_EXECFN);
    struct rlimit limit;
    if (!top || getrlimit(RLIMIT_STACK, &limit) != 0)
        return (struct ut_stack_bounds){0};
    uintptr_t size = (uintptr_t)UT_MIN(limit.rlim_cur, UT_MIN(top, MAX_MAIN_STACK));
    return (struct ut_stack_bounds){top - size, size};
}

/* The lines of /proc/self/maps start with "START-END " in hexadecimal, in ascending order. */
static uintptr_t start_of_mapping(int maps_fd, uintptr_t address)
{
    uintptr_t numbers[2] = {0};
    size_t field = 0;
    char text[512];
    for (ssize_t size; (size = read(maps_fd, text, sizeof(text))) > 0;) {
        for (const char *at = text; at < text + size; at++) {
            if (*at == '\n' && address < numbers[1])
                return numbers[0] <= address ? numbers[0] : 0;
            if (*at == '\n')
                field = numbers[0] = numbers[1] = 0;
            else if (*at == '-' || *at == ' ')
                field++;
            else if (field < 2)
                numbers[field] = numbers[field] * 16 + (*at <= '9' ? *at - '0' : *at - 'a' + 10);
        }
    }
    return 0;
}

/* The C library keeps a thread's descriptor at the top of its stack, and a guard page below it. */
static struct ut_stack_bounds thread_stack(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    uintptr_t top = (uintptr_t)pthread_self(), start = 0;
    int fd = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        start = start_of_mapping(fd, top);
        close(fd);
    }
    pthread_setcancelstate(cancel_state, NULL);
    return (struct ut_stack_bounds){start, start ? top - start : 0};
}

struct ut_stack_bounds ut_stack_bounds(void)
{
    bool is_initial =
        knows_initial_thread ? pthread_equal(pthread_self(), initial_thread) : gettid() == getpid();
    return is_initial ? main_stack() : thread_stack();
}
