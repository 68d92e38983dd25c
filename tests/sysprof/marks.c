/* Makes one of each kind of event, then argv[1] scopes at once. Prints the monotonic times around
 * the scope "outer". With a second argument it first forks, and prints the child's pid. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <utrace/cpu.h>

#include "base/clock.h"
#include "capture/gpu_events.h"

static void make_range(void)
{
    struct ut_track queue = {.kind = UT_TRACK_QUEUE, .uuid = 1, .name = UT_TEXT("gfx")};
    struct ut_arg arg = ut_uint_arg(UT_TEXT("width"), 640, U_TRACE_UNIT_PIXELS);
    ut_capture_write(&(struct ut_event){.type = UT_EVENT_RANGE,
                                        .track = &queue,
                                        .time_ns = ut_boot_ns(),
                                        .duration_ns = 1234,
                                        .name.text = UT_TEXT("blit"),
                                        .args = &arg,
                                        .arg_count = 1});
}

static void make_one_of_each(void)
{
    U_TRACE_SCOPE("outer");
    usleep(2000);
    U_TRACE_SCOPE("%038dé and more", 7);
    U_TRACE_INSTANT("tick");
    u_trace_begin_in("Mesa", "grouped");
    u_trace_end();
    U_TRACE_COUNTER("heap", 1.5);
    U_TRACE_COUNTER("heap", -2);
    uint64_t track = u_trace_new_track("display");
    U_TRACE_TIMESTAMP_END("scanout", track, CLOCK_MONOTONIC, 5000070000);
    U_TRACE_TIMESTAMP_BEGIN("scanout", track, 0, CLOCK_MONOTONIC, 5000000000);
    make_range();
    u_trace_sysprof_end(u_trace_sysprof_begin_in("Mesa", "direct"));
}

/* The library is then most likely still asking sysprof for its ring. */
static void fork_after_first_event(void)
{
    U_TRACE_INSTANT("first");
    usleep(100);
    if (fork() == 0) {
        U_TRACE_INSTANT("child");
        exit(0);
    }
    printf("%d\n", wait(NULL));
}

int main(int argc, char **argv)
{
    if (argc > 2)
        fork_after_first_event();
    uint64_t before_ns = ut_clock_ns(CLOCK_MONOTONIC);
    make_one_of_each();
    printf("%" PRIu64 " %" PRIu64 "\n", before_ns, ut_clock_ns(CLOCK_MONOTONIC));
    for (long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0; count > 0; count--) {
        U_TRACE_SCOPE("burst");
    }
    U_TRACE_INSTANT("last");
    return 0;
}
