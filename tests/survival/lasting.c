/* A program in which things last longer than the flight recorder's window. */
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

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"hitch", hitch}, {"state", state}, {0}};
    (void)argc;
    return run_scenario(scenarios, argv);
}
