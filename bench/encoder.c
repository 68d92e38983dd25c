/* What the Perfetto encoder costs the drain, write() included, and how large its events are. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness.h"
#include "perfetto/file.h"

#define PATH "encoder.pftrace"

struct writing {
    struct ut_sink *sink;
    struct ut_event event;
    long count;
};

static void write_events(void *data, long iterations)
{
    struct writing *writing = data;
    struct ut_event *event = &writing->event;
    struct ut_event end = {.type = UT_EVENT_END, .track = event->track};
    for (long i = 0; i < iterations; i++) {
        event->time_ns += 1000;
        writing->sink->write(writing->sink, event);
        end.time_ns = event->time_ns + 500;
        if (event->type == UT_EVENT_BEGIN)
            writing->sink->write(writing->sink, &end);
    }
    writing->count += iterations;
}

/* Returns the file's bytes for each. */
static double measure(const char *name, struct ut_event event)
{
    struct ut_output *output = ut_output_open(PATH, 0);
    struct writing writing = {output ? ut_perfetto_file_create(output) : NULL, event, 0};
    if (!writing.sink)
        exit(EXIT_FAILURE);
    struct bench_result result = bench_compare(
        (struct bench_work){.run = write_events, .data = &writing}, bench_floor, 100000);
    bench_row(name, result.ours, result.baseline, "ns", BENCH_NO_BUDGET);

    struct stat status;
    if (writing.sink->close(writing.sink, UT_LEAVE_OPEN) != 0 || stat(PATH, &status) != 0)
        exit(EXIT_FAILURE);
    unlink(PATH);
    return (double)status.st_size / (double)writing.count;
}

int main(void)
{
    const struct ut_track thread = {.kind = UT_TRACK_THREAD, .uuid = 2, .process_uuid = 1};
    const struct ut_track queue = {.kind = UT_TRACK_QUEUE, .uuid = UINT64_MAX, .process_uuid = 1};
    const struct ut_arg size[] = {ut_text_arg(UT_TEXT("width"), UT_TEXT("1920")),
                                  ut_text_arg(UT_TEXT("height"), UT_TEXT("1080"))};

    struct ut_event scope = {
        .type = UT_EVENT_BEGIN, .track = &thread, .name = {UT_TEXT("draw"), 1}};
    double bytes = measure("Encode and write a scope / floor", scope);
    bench_row_at_most("Encoded scope of 500 ns", bytes, "bytes", 28);

    scope.name = (struct ut_name){UT_TEXT("upload 4096 bytes to vertices"), 0};
    scope.format = (struct ut_name){UT_TEXT("upload %u bytes to %s"), 2};
    measure("Encode and write a formatted scope / floor", scope);

    struct ut_event range = {.type = UT_EVENT_RANGE,
                             .track = &queue,
                             .name = {UT_TEXT("render_pass"), 1},
                             .duration_ns = 500,
                             .submission_id = 7,
                             .args = size,
                             .arg_count = 2};
    measure("Encode and write a GPU range / floor", range);
    return 0;
}
