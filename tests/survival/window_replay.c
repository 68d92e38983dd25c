/* Feeds the flight recorder's window events that are hard to get from a real program, and writes
 * its replay to a file. */
#include "base/clock.h"
#include "perfetto/file.h"
#include "record/window.h"

#include "../cpu/scenario.h"

static struct ut_track thread = {
    .index = 0, .kind = UT_TRACK_THREAD, .uuid = 2, .process_uuid = 1, .pid = 1, .tid = 1};
static struct ut_track queue = {
    .index = 1, .kind = UT_TRACK_QUEUE, .uuid = 3, .process_uuid = 1, .pid = 1};
static struct ut_track missing = {
    .index = 2, .kind = UT_TRACK_PROCESS, .uuid = 4, .process_uuid = 4, .pid = 2};

static struct ut_window *window;
static uint64_t start_ns;

static void put(const struct ut_track *track, enum ut_event_type type, uint32_t frame,
                uint64_t seconds)
{
    struct ut_sink *sink = ut_window_sink(window);
    sink->write(sink, &(struct ut_event){.type = type,
                                         .track = track,
                                         .time_ns = start_ns + seconds * UT_NS_PER_S,
                                         .name.text = UT_TEXT("work"),
                                         .duration_ns = 1000,
                                         .frame = frame});
    sink->flush(sink);
}

static void frame_whose_start_has_left(void)
{
    put(&thread, UT_EVENT_FRAME, 7, 0);
    put(&thread, UT_EVENT_BEGIN, 0, 1);
    put(&thread, UT_EVENT_END, 0, 1000);
    put(&thread, UT_EVENT_FRAME, 8, 1000);
    ut_window_hold(window, start_ns);
}

static void lasting_problems(void)
{
    put(&missing, UT_EVENT_LOSS, 0, 0);
    put(&queue, UT_EVENT_RANGE, 0, 0);
    queue.clock_estimated = true;
    put(&queue, UT_EVENT_HANG, 0, 1);
    put(&thread, UT_EVENT_INSTANT, 0, 1000);
}

static void problems_that_are_over(void)
{
    put(&missing, UT_EVENT_LOSS, 0, 0);
    put(&missing, UT_EVENT_TRACK_END, 0, 0);
    put(&queue, UT_EVENT_HANG, 0, 1);
    put(&queue, UT_EVENT_RANGE, 0, 0);
    put(&thread, UT_EVENT_INSTANT, 0, 1000);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"frame_whose_start_has_left", frame_whose_start_has_left},
        {"lasting_problems", lasting_problems},
        {"problems_that_are_over", problems_that_are_over},
        {0}};
    (void)argc;
    start_ns = ut_boot_ns();
    window = ut_window_create(UT_NS_PER_S);
    CHECK(window);
    run_scenario(scenarios, argv);
    struct ut_output *output = ut_output_open(argument, 0);
    struct ut_sink *file = output ? ut_perfetto_file_create(output) : NULL;
    CHECK(file);
    ut_window_replay(window, file);
    ut_window_sink(window)->close(ut_window_sink(window), UT_LEAVE_OPEN);
    return file->close(file, UT_LEAVE_OPEN) != 0;
}
