/* flood KIND COUNT: stands in for the readers with a stream too long to store. Prints the report's
 * JSON, with the peak memory. */
#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "read/read.h"
#include "report/json.h"

enum {
    FRAME_NS = 1000,
    WORK_NS = 100,
    GPU_LAG_FRAMES = 500,
};

static struct ut_sink *sink;
static uint32_t count;
static struct ut_track thread = {.index = 0, .kind = UT_TRACK_THREAD, .uuid = 2};
static const struct ut_track queue = {.index = 1, .kind = UT_TRACK_QUEUE, .uuid = 3};

static void emit(enum ut_event_type type, const struct ut_track *track, uint64_t time_ns,
                 struct ut_event event)
{
    event.type = type;
    event.track = track;
    event.time_ns = time_ns;
    sink->write(sink, &event);
}

static void scope(const char *name, uint64_t time_ns, uint64_t duration_ns)
{
    emit(UT_EVENT_BEGIN, &thread, time_ns, (struct ut_event){.name.text = ut_text_of(name)});
    emit(UT_EVENT_END, &thread, time_ns + duration_ns, (struct ut_event){0});
}

static void range(uint64_t step, uint32_t depth, uint32_t frame)
{
    struct ut_event event = {
        .name = {UT_TEXT("pass"), 1}, .duration_ns = WORK_NS, .depth = depth, .frame = frame};
    emit(UT_EVENT_RANGE, &queue, step * FRAME_NS, event);
}

/* The frame a third of the way through ends late, and the next is that much shorter. */
static void frames(uint64_t step)
{
    uint64_t late_ns = step == count / 3 ? FRAME_NS / 2 : 0;
    scope("update", step * FRAME_NS + WORK_NS * UINT64_C(6), WORK_NS + late_ns);
    emit(UT_EVENT_FRAME, &thread, (step + 1) * FRAME_NS + late_ns,
         (struct ut_event){.frame = (uint32_t)step});
    if (step % GPU_LAG_FRAMES != GPU_LAG_FRAMES - 1)
        return;
    for (uint32_t frame = (uint32_t)step + 1 - GPU_LAG_FRAMES; frame <= step; frame++) {
        range(frame, 0, frame);
        emit(UT_EVENT_FRAME, &queue, (uint64_t)frame * FRAME_NS + WORK_NS,
             (struct ut_event){.frame = frame});
    }
}

/* Loading takes the first half of the stream, and frames the second. */
static void loading(uint64_t step)
{
    if (step < count / 2) {
        scope("load", step * FRAME_NS, WORK_NS);
        return;
    }
    scope("update", step * FRAME_NS, WORK_NS);
    emit(UT_EVENT_FRAME, &thread, (step + 1) * FRAME_NS,
         (struct ut_event){.frame = (uint32_t)(step - count / 2)});
}

/* Every pass has another shader and size. */
static void shaders(uint64_t step)
{
    struct ut_arg args[] = {ut_uint_arg(UT_TEXT("shader"), step + 1, U_TRACE_UNIT_ID),
                            ut_uint_arg(UT_TEXT("width"), step + 1, U_TRACE_UNIT_PIXELS)};
    emit(UT_EVENT_RANGE, &queue, step * FRAME_NS,
         (struct ut_event){.name = {UT_TEXT("pass"), 1},
                           .duration_ns = WORK_NS,
                           .frame = UT_NO_FRAME,
                           .args = args,
                           .arg_count = UT_COUNT(args),
                           .role = U_TRACE_ROLE_PASS});
}

static void names(uint64_t step)
{
    char name[32];
    snprintf(name, sizeof(name), "job %" PRIu64, step);
    scope(name, step * FRAME_NS, WORK_NS);
}

/* As many names as are kept, each with durations from nanoseconds to milliseconds. */
static void spread(uint64_t step)
{
    char name[32];
    snprintf(name, sizeof(name), "job %" PRIu64, step % UT_MAX_LABELS);
    scope(name, step << 24, UINT64_C(1) << (step / UT_MAX_LABELS % 24));
}

static void threads(uint64_t step)
{
    thread.uuid = thread.process_uuid = step + 10;
    scope("job", step * FRAME_NS, WORK_NS);
    emit(UT_EVENT_TRACK_END, &thread, 0, (struct ut_event){0});
}

static void orphans(uint64_t step)
{
    range(step, 1, UT_NO_FRAME);
    if (step + 1 == count)
        emit(UT_EVENT_RANGE, &queue, 0,
             (struct ut_event){.name.text = UT_TEXT("label"),
                               .duration_ns = (uint64_t)count * FRAME_NS});
}

static void unfinished(uint64_t step)
{
    emit(UT_EVENT_BEGIN, &thread, step, (struct ut_event){.name = {UT_TEXT("leak"), 1}});
}

static uint64_t any_number(uint64_t step, uint64_t salt, uint64_t usual)
{
    uint64_t dice = ut_hash_number(step * 8 + salt);
    const uint64_t choices[] = {0, UINT64_MAX, UINT64_MAX - 1, dice, usual - dice % 5000};
    return dice >> 56 < UT_COUNT(choices) ? choices[dice >> 56] : usual + (dice >> 8) % 4;
}

/* Any event on any track, with numbers that now and then are absurd. */
static void nonsense(uint64_t step)
{
    uint64_t dice = ut_hash_number(~step);
    uint32_t index = dice % 12;
    struct ut_track track = {.index = index,
                             .kind = index % 3 ? UT_TRACK_THREAD : UT_TRACK_QUEUE,
                             .uuid = index % 2,
                             .process_uuid = index % 2,
                             .tid = (int32_t)index % 4,
                             .level = index / 3 % UT_LEVEL_COUNT};
    enum ut_event_type type = (dice >> 8) % UT_EVENT_TRACK_END;
    static const char *const arg_names[] = {
        "shader", "width",      "pipelines",   "bytes",
        "tid",    "running_ns", "runnable_ns", "process_running_ns"};
    struct ut_arg args[UT_COUNT(arg_names)];
    for (size_t i = 0; i < UT_COUNT(args); i++)
        args[i] = ut_uint_arg(ut_text_of(arg_names[i]), any_number(step + i, 4, i < 5 ? 0 : step),
                              U_TRACE_UNIT_NONE);
    struct ut_event event = {
        .name.text = {"cmd_buffer", (dice >> 16) % 11},
        .duration_ns = any_number(step, 0, WORK_NS),
        .depth = (uint32_t)any_number(step, 1, 0),
        .frame = (uint32_t)any_number(step, 2, step / 100),
        .submission_id = any_number(step, 5, step / 10),
        .role = (dice >> 24) % (U_TRACE_ROLE_THREAD_TIMES + 1),
        .args = args,
        .arg_count = (dice >> 32) % (UT_COUNT(args) + 1),
    };
    emit(step % 1000 ? type : UT_EVENT_TRACK_END, &track, any_number(step, 3, step), event);
}

bool ut_read_trace(const char *path, const struct ut_read_options *options, struct ut_sink *out,
                   struct ut_read_result *result)
{
    static const struct {
        const char *name;
        void (*write)(uint64_t step);
    } kinds[] = {{"frames", frames},     {"names", names},     {"spread", spread},
                 {"threads", threads},   {"orphans", orphans}, {"unfinished", unfinished},
                 {"nonsense", nonsense}, {"loading", loading}, {"shaders", shaders}};
    (void)options;
    sink = out;
    result->format = "made up";
    for (size_t i = 0; i < UT_COUNT(kinds); i++) {
        for (uint64_t step = strcmp(kinds[i].name, path) ? count : 0; step < count; step++)
            kinds[i].write(step);
    }
    return true;
}

/* getrusage() would include the peak of the process that started this one. */
static uint64_t peak_kb(void)
{
    uint64_t peak = 0;
    FILE *status = fopen("/proc/self/status", "re");
    for (char line[256]; fgets(line, sizeof(line), status);) {
        if (strncmp(line, "VmHWM:", 6) == 0)
            peak = strtoull(line + 6, NULL, 10);
    }
    fclose(status);
    return peak;
}

int main(int argc, char **argv)
{
    count = (uint32_t)strtoul(argv[argc - 1], NULL, 10);
    struct ut_analysis *analysis = ut_analyse(argv[1], &UT_ANALYSIS_DEFAULTS);
    struct ut_json json = {.out = stdout, .text_limit = SIZE_MAX};
    ut_json_open(&json, NULL, '{');
    ut_json_report_members(&json, analysis, 10);
    ut_json_integer(&json, "peak_mb", peak_kb() / 1024);
    ut_json_close(&json, '}');
    ut_analysis_destroy(analysis);
    return 0;
}
