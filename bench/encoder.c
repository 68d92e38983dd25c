/* What encoding a GPU range costs the drain, write() included, and how large it is: as the drain
 * writes during a backlog, and with compression, as it does otherwise. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness.h"
#include "perfetto/file.h"

#define PATH "encoder.pftrace"
#define BUDGET 6 /* floors: 120 ns where a floor is 20 */

struct writing {
    struct ut_sink *sink;
    struct ut_event event;
    long count;
    uint64_t noise;
};

static void write_events(void *data, long iterations)
{
    struct writing *writing = data;
    struct ut_event *event = &writing->event;
    for (long i = 0; i < iterations; i++) {
        /* Even times would compress far better than real ones. */
        writing->noise = writing->noise * 6364136223846793005u + 1442695040888963407u;
        event->time_ns += 900 + (writing->noise >> 56);
        event->duration_ns = 400 + (writing->noise >> 48 & 0xff);
        writing->sink->write(writing->sink, event);
    }
    writing->count += iterations;
}

/* Returns the file's bytes for each. */
static double measure(const char *name, struct ut_event event, bool compresses)
{
    setenv("UTRACE_COMPRESS", compresses ? "1" : "0", true);
    struct ut_output *output = ut_output_open(PATH, 0);
    struct writing writing = {output ? ut_perfetto_file_create(output) : NULL, event, 0, 0};
    if (!writing.sink)
        exit(EXIT_FAILURE);
    struct bench_result result = bench_compare(
        (struct bench_work){.run = write_events, .data = &writing}, bench_floor, 100000);
    bench_row_in_floors(name, result, BUDGET);

    struct stat status;
    if (writing.sink->close(writing.sink, UT_LEAVE_OPEN) != 0 || stat(PATH, &status) != 0)
        exit(EXIT_FAILURE);
    unlink(PATH);
    return (double)status.st_size / (double)writing.count;
}

int main(void)
{
    const struct ut_track queue = {.kind = UT_TRACK_QUEUE, .uuid = UINT64_MAX, .process_uuid = 1};
    const struct ut_arg size[] = {ut_uint_arg(UT_TEXT("width"), 1920, U_TRACE_UNIT_PIXELS),
                                  ut_uint_arg(UT_TEXT("height"), 1080, U_TRACE_UNIT_PIXELS)};
    struct ut_schema *schema = ut_schema_create(U_TRACE_ROLE_PASS, UT_TEXT("render_pass"), size, 2);
    if (!schema)
        return EXIT_FAILURE;
    schema->id = 2;

    struct ut_event range = {.type = UT_EVENT_RANGE,
                             .track = &queue,
                             .name = {UT_TEXT("render_pass"), 1},
                             .role = schema->role,
                             .schema = schema,
                             .submission_id = 7,
                             .args = size,
                             .arg_count = 2};
    measure("Encoding a GPU range with two arguments", range, false);
    double bytes = measure("Encoding and compressing that range", range, true);
    bench_row_at_most("That range in the file", bytes, "bytes", 30);
    ut_schema_destroy(schema);
    return 0;
}
