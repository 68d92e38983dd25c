/* A track for each request. */
#include <time.h>

#include <utrace/cpu.h>

#include "scenario.h"

static uint64_t start_ns;

static uint64_t begin(long request)
{
    const uint64_t track = u_trace_new_track("request");
    U_TRACE_TIMESTAMP_BEGIN("serve", track, 0, CLOCK_BOOTTIME, start_ns + (uint64_t)request);
    return track;
}

static void end(long request, uint64_t track)
{
    U_TRACE_TIMESTAMP_END("serve", track, CLOCK_BOOTTIME, start_ns + (uint64_t)request + 100);
}

static void one_by_one(void)
{
    for (long i = 0; i < number(); i++)
        end(i, begin(i));
}

static void all_at_once(void)
{
    uint64_t *tracks = calloc((size_t)number(), sizeof(*tracks));
    CHECK(tracks);
    for (long i = 0; i < number(); i++)
        tracks[i] = begin(i);
    for (long i = 0; i < number(); i++)
        end(i, tracks[i]);
    free(tracks);
}

static void while_stopped(void)
{
    pause_at("ready");
    one_by_one();
    pause_at("done");
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"one_by_one", one_by_one},
                                                {"all_at_once", all_at_once},
                                                {"while_stopped", while_stopped},
                                                {0}};
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    start_ns = (uint64_t)now.tv_sec * 1000000000;
    (void)argc;
    return run_scenario(scenarios, argv);
}
