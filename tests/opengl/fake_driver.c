/* A made-up libEGL.so.1 with one OpenGL ES context, for what Mesa's software drivers never do. Its
 * GPU takes a microsecond for each vertex. It builds without OpenGL's headers, for any machine. */
#include "fake_driver.h"

#include <stdint.h>
#include <string.h>
#include <time.h>

static struct fake_driver driver = {.counter_bits = 64};
static uint64_t busy_until_ns, stamps[1 << 17];
static unsigned query_count;
static _Thread_local void *current;

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* A narrow counter wraps 20 ms after it is first read. */
static uint64_t gpu_ns(uint64_t cpu_ns)
{
    static uint64_t origin_ns;
    origin_ns = origin_ns ? origin_ns : cpu_ns;
    if (driver.counter_bits == 64)
        return cpu_ns + 5000000000;
    return (cpu_ns - origin_ns - 20000000) & ((UINT64_C(1) << driver.counter_bits) - 1);
}

static struct fake_driver *fakeDriver(void)
{
    return &driver;
}

static const char *glGetString(unsigned name)
{
    return name == 0x1f02 ? "OpenGL ES 3.0" : "Fake GPU";
}

static const char *glGetStringi(void)
{
    return "GL_EXT_disjoint_timer_query";
}

static void glGetIntegerv(unsigned name, int *value)
{
    *value = name == 0x821d; /* GL_NUM_EXTENSIONS */
    if (name == 0x8fbb) {    /* GL_GPU_DISJOINT_EXT */
        *value = driver.is_disjoint;
        driver.is_disjoint = false;
    }
}

static void glGetInteger64v(unsigned name, uint64_t *value)
{
    (void)name;
    *value = gpu_ns(now_ns());
}

static void glGetQueryivEXT(unsigned target, unsigned name, int *value)
{
    (void)target, (void)name;
    *value = driver.counter_bits;
}

static void glGenQueriesEXT(int count, unsigned *names)
{
    while (count--)
        *names++ = ++query_count;
}

/* The GPU starts on a frame when its first command comes, and has no gaps within it. */
static bool is_in_frame;

static void begin_work(void)
{
    const uint64_t now = now_ns();
    if (!is_in_frame && busy_until_ns < now)
        busy_until_ns = now;
    is_in_frame = true;
}

static void glQueryCounterEXT(unsigned query)
{
    begin_work();
    stamps[query] = busy_until_ns;
}

static void glDrawArrays(unsigned mode, int first, int count)
{
    (void)mode, (void)first;
    begin_work();
    busy_until_ns += (uint64_t)count * 1000;
}

static void glGetQueryObjectuivEXT(unsigned query, unsigned name, unsigned *is_available)
{
    (void)name;
    *is_available = driver.is_lost || (!driver.is_busy && now_ns() >= stamps[query]);
}

static void glGetQueryObjectui64vEXT(unsigned query, unsigned name, uint64_t *result)
{
    (void)name;
    if (driver.is_lost)
        return;
    driver.waits += driver.is_busy || now_ns() < stamps[query];
    *result = gpu_ns(stamps[query]);
}

static void glFinish(void)
{
    is_in_frame = false;
    while (now_ns() < busy_until_ns)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

static unsigned glGetGraphicsResetStatusEXT(void)
{
    return driver.is_lost ? 0x8255 : 0;
}

void *eglCreateContext(void)
{
    return &driver;
}

unsigned eglMakeCurrent(void *display, void *draw, void *read, void *context)
{
    (void)display, (void)draw, (void)read;
    current = context;
    return true;
}

void *eglGetCurrentContext(void)
{
    return current;
}

unsigned eglQuerySurface(void *display, void *surface, int name, int *value)
{
    (void)display, (void)surface, (void)name;
    *value = 100;
    return true;
}

unsigned eglSwapBuffers(void)
{
    is_in_frame = false;
    return true;
}

void *eglGetProcAddress(const char *name)
{
#define OFFER(function)               \
    if (strcmp(name, #function) == 0) \
    return (void *)(function)
    OFFER(fakeDriver);
    OFFER(glDrawArrays);
    OFFER(glFinish);
    OFFER(glGenQueriesEXT);
    OFFER(glGetGraphicsResetStatusEXT);
    OFFER(glGetInteger64v);
    OFFER(glGetIntegerv);
    OFFER(glGetQueryObjectui64vEXT);
    OFFER(glGetQueryObjectuivEXT);
    OFFER(glGetQueryivEXT);
    OFFER(glGetString);
    OFFER(glGetStringi);
    OFFER(glQueryCounterEXT);
    return NULL;
}
