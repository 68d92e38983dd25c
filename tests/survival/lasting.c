/* A program in which things last longer than the flight recorder's window. */
#include <pthread.h>
#include <time.h>

#include <utrace/cpu.h>

#include "../cpu/scenario.h"

static void quick_frames(int count)
{
    for (int i = 0; i < count; i++) {
        U_TRACE_SCOPE("tick");
        usleep(1000);
        U_TRACE_FRAME();
    }
}

static void hitch(void)
{
    quick_frames(20);
    {
        U_TRACE_SCOPE("hitch");
        for (int i = 0; i < 50; i++) {
            U_TRACE_SCOPE("step");
            usleep(20000);
        }
    }
    quick_frames(300);
    pause_at("done");
}

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void set_counters(void)
{
    U_TRACE_COUNTER("budget", 1);
    U_TRACE_COUNTER("budget", 2);
    for (int i = 0; i < 3000; i++) {
        char name[32];
        snprintf(name, sizeof(name), "pool %d", i);
        U_TRACE_COUNTER(name, i);
    }
}

static void level(uint64_t downloads)
{
    U_TRACE_SCOPE("level");
    U_TRACE_SCOPE_RESULT(U_TRACE_UINT("enemies", 7));
    {
        U_TRACE_SCOPE("early");
        U_TRACE_SCOPE_RESULT(U_TRACE_UINT("enemies", 8));
    }
    set_counters();
    sleep(1);
    U_TRACE_SCOPE("late");
    U_TRACE_COUNTER("budget", 3);
    U_TRACE_TIMESTAMP_END("download", downloads, CLOCK_BOOTTIME, now_ns());
}

static void state(void)
{
    const uint64_t downloads = u_trace_new_track("downloads"), uploads = u_trace_new_track("up");
    const uint64_t start_ns = now_ns();
    U_TRACE_TIMESTAMP_BEGIN("download", downloads, 0, CLOCK_BOOTTIME, start_ns);
    /* A slice that is over, although its end comes first and its begin last. */
    U_TRACE_TIMESTAMP_END("over", uploads, CLOCK_BOOTTIME, start_ns + 20);
    U_TRACE_TIMESTAMP_BEGIN("upload", uploads, 0, CLOCK_BOOTTIME, start_ns + 30);
    U_TRACE_TIMESTAMP_BEGIN("over", uploads, 0, CLOCK_BOOTTIME, start_ns + 10);
    level(downloads);
    U_TRACE_END();
}

static void describe(uint64_t id, uint64_t bytes, const char *kind, const char *name, uint64_t in)
{
    U_TRACE_INSTANT_WITH((U_TRACE_ROLE(ALLOCATE), U_TRACE_ID("id", id),
                          U_TRACE_BYTES("bytes", bytes), U_TRACE_TEXT("kind", kind),
                          U_TRACE_TEXT("debug_name", name), U_TRACE_ID("in", in)),
                         "gpu_allocation");
}

static void *load(void *unused)
{
    for (uint64_t id = 100; id < 120; id++) {
        describe(id, 1000, "memory", "", 0);
        describe(id + 100, 900, "image", "", id);
        describe(id + 100, 900, "image", "texture", id);
    }
    describe(1, 500, "memory", "staging", 0);
    describe(2, 700, "memory", "menu", 0);
    U_TRACE_INSTANT_WITH((U_TRACE_ROLE(COMPILE), U_TRACE_ID("shader", 1),
                          U_TRACE_TEXT("stage", "fragment"), U_TRACE_UINT("registers", 48)),
                         "shader_statistics");
    return unused;
}

/* The thread that made them has ended long before the window. */
static void objects(void)
{
    U_TRACE_SCOPE("level");
    pthread_t loader;
    pthread_create(&loader, NULL, load, NULL);
    pthread_join(loader, NULL);
    describe(1, 0, "memory", "staging", 0);
    sleep(1);
    describe(2, 0, "memory", "menu", 0);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"hitch", hitch}, {"state", state}, {"objects", objects}, {0}};
    (void)argc;
    return run_scenario(scenarios, argv);
}
