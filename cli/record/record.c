/* `utrace record`: runs the program, drains what it traces, and reports. */
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "capture/region_reader.h"
#include "commands.h"
#include "options.h"
#include "perfetto/file.h"
#include "record/arguments.h"
#include "record/collector.h"
#include "record/flight.h"
#include "record/program.h"
#include "record/repack.h"
#include "record/time_limit.h"
#include "record/trace_file.h"
#include "report/summary.h"
#include "report/terminal.h"

#define POLL_PERIOD_NS (5 * UT_NS_PER_MS)
#define IDLE_POLL_PERIOD_NS (250 * UT_NS_PER_MS)

struct recording {
    struct ut_output *output;   /* the sink's */
    struct ut_sink *sink;       /* NULL once it is closed */
    struct ut_time_limit limit; /* comes before the sink, with --delay or --duration */
    bool is_limited;
    struct ut_flight *flight; /* NULL without --last */
    struct ut_trace_file file;
    struct ut_collector collector;
    struct ut_program program;
};

static bool has_events(const struct recording *recording)
{
    return recording->is_limited ? recording->limit.has_events : recording->collector.has_events;
}

static bool open_sink(struct recording *recording, const struct ut_record_arguments *arguments)
{
    if (!ut_may_write_trace(arguments->output))
        return false;
    struct ut_output *output =
        ut_output_open_with(arguments->output, 0, UT_OUTPUT_KEEP_UNTIL_WRITTEN);
    if (!output)
        return false;
    recording->output = output;
    ut_trace_file_follow(&recording->file, ut_output_path(output));
    if (arguments->last_ns) {
        recording->flight = ut_flight_create(output, arguments->last_ns, arguments->slow_frame_ns);
        recording->sink = recording->flight ? ut_flight_sink(recording->flight) : NULL;
    } else {
        recording->sink = ut_perfetto_file_create(output);
    }
    if (!recording->sink)
        ut_log("cannot record: out of memory");
    return recording->sink != NULL;
}

static void take_snapshots(struct recording *recording)
{
    struct ut_collector *collector = &recording->collector;
    if (recording->program.got_usr1)
        ut_flight_snapshot(recording->flight, "of SIGUSR1");
    if (collector->snapshot_requested)
        ut_flight_snapshot(recording->flight, "the program asked");
    if (collector->client_crashed)
        ut_flight_incident(recording->flight, "a process died");
    recording->program.got_usr1 = collector->snapshot_requested = collector->client_crashed = false;
}

static void wait_for_work(const struct recording *recording, size_t drained)
{
    const struct ut_listener *listener = &recording->collector.listener;
    const short joins = recording->collector.lacks_descriptors ? 0 : POLLIN;
    struct pollfd descriptors[] = {{.fd = listener->fds[0], .events = joins},
                                   {.fd = listener->fds[1], .events = joins},
                                   {.fd = recording->program.signal_fd, .events = POLLIN}};
    uint64_t timeout_ns = drained >= UT_BUSY_BYTES ? UT_BUSY_POLL_PERIOD_NS : POLL_PERIOD_NS;
    if (!recording->collector.client_count && joins)
        timeout_ns = IDLE_POLL_PERIOD_NS;
    poll(descriptors, UT_COUNT(descriptors), (int)(timeout_ns / UT_NS_PER_MS));
}

/* Returns true where --duration is over while the program still runs. */
static bool follow_program(struct recording *recording)
{
    for (uint64_t flush_due_ns = 0;;) {
        ut_program_update(&recording->program);
        size_t drained = ut_collector_drain(&recording->collector);
        if (recording->flight)
            take_snapshots(recording);
        if (ut_program_wait_has_timed_out(&recording->program) ||
            (!recording->program.has_children && !recording->collector.client_count))
            return false;
        if (recording->limit.next && ut_time_limit_has_passed(&recording->limit))
            return true;
        if (recording->sink && has_events(recording) && ut_boot_ns() >= flush_due_ns) {
            recording->sink->flush(recording->sink);
            flush_due_ns = ut_boot_ns() + UT_FLUSH_PERIOD_NS;
        }
        wait_for_work(recording, drained);
    }
}

/* Returns whether all of it was written. A run with no events leaves an earlier trace alone. */
static bool close_sink(struct recording *recording)
{
    struct ut_sink *sink = recording->sink;
    recording->sink = recording->limit.next = NULL;
    recording->flight = NULL;
    if (!has_events(recording))
        ut_output_cancel(recording->output);
    return sink->close(sink, UT_LEAVE_OPEN) == 0 || !has_events(recording);
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* The recorder cannot tell a program that traces nothing from one that cannot reach it. */
static void say_why_nothing_was_recorded(const struct recording *recording)
{
    const struct ut_collector *collector = &recording->collector;
    const char *name = recording->program.name, *path = recording->file.path;
    const char *fate = is_file(path) ? "is left as it was" : "is not written";
    if (ut_boot_ns() < recording->limit.from_ns) {
        ut_log("nothing was recorded: %s ended before --delay was over; %s %s", name, path, fate);
    } else if (collector->missing_processes) {
        ut_log("nothing was recorded: %s could not share a buffer with the recorder; %s %s",
               ut_counted(collector->missing_processes, "process").text, path, fate);
    } else if (collector->had_clients) {
        ut_log("nothing was recorded: %s gave no events; %s %s", name, path, fate);
    } else {
        ut_log("nothing was recorded: no process reached the recorder; %s %s", path, fate);
        ut_log(
            "either %s uses neither utrace nor an API that it traces, or a launcher or container "
            "hides the recorder's environment variables or its socket",
            name);
    }
}

/* Returns whether the file reads back whole. */
static bool say_what_was_recorded(const char *path)
{
    if (is_file(path) && access(path, R_OK) == 0 && !ut_print_summary(path, stderr)) {
        ut_log("%s does not hold the whole trace; did another program write to it during the "
               "recording?",
               path);
        return false;
    }
    ut_log("wrote %s; open it at https://ui.perfetto.dev, or with `utrace report`", path);
    return true;
}

/* After the sink is closed. Returns whether the trace is still whole. */
static bool present_trace(struct recording *recording, bool whole)
{
    if (has_events(recording))
        whole &= ut_trace_file_recover(&recording->file);
    ut_trace_file_close(&recording->file);
    if (!has_events(recording)) {
        say_why_nothing_was_recorded(recording);
    } else if (whole) {
        ut_repack_trace(recording->file.path);
        whole = say_what_was_recorded(recording->file.path);
    }
    return whole;
}

/* Finishes the trace at once, and then waits for the program. Its buffers are still drained, since
 * it may be writing to other outputs too. Returns whether the trace is whole. */
static bool finish_early(struct recording *recording)
{
    const bool whole = present_trace(recording, close_sink(recording));
    ut_log("--duration is over; %s runs on untraced, until it ends or until Ctrl-C",
           recording->program.name);
    follow_program(recording);
    return whole;
}

static bool start(struct recording *recording, struct ut_record_arguments *arguments)
{
    recording->is_limited = arguments->delay_ns || arguments->duration_ns;
    ut_time_limit_init(&recording->limit, recording->sink, arguments->delay_ns,
                       arguments->duration_ns);
    struct ut_sink *first = recording->is_limited ? &recording->limit.sink : recording->sink;
    if (!ut_collector_init(&recording->collector, first))
        return false;
    arguments->environment.recorder_name = recording->collector.listener.name;
    recording->program.keeps_usr1 = recording->flight != NULL;
    if (ut_record_set_environment(&arguments->environment) &&
        (!recording->is_limited || ut_time_limit_export(&recording->limit)) &&
        ut_program_start(&recording->program, arguments->program))
        return true;
    ut_listener_close(&recording->collector.listener);
    return false;
}

int ut_record_main(int argc, char **argv)
{
    struct ut_record_arguments arguments;
    int status = ut_record_read_arguments(argc, argv, &arguments);
    if (!arguments.program)
        return status;

    struct recording recording = {0};
    if (!open_sink(&recording, &arguments))
        return UT_EXIT_FAILURE;
    if (!start(&recording, &arguments)) {
        close_sink(&recording);
        return UT_EXIT_FAILURE;
    }

    const bool runs_on = follow_program(&recording);
    bool whole = runs_on && finish_early(&recording);
    ut_collector_fini(&recording.collector);
    if (!runs_on)
        whole = close_sink(&recording);
    status = ut_program_finish(&recording.program);
    if (!runs_on)
        whole = present_trace(&recording, whole);
    ut_time_limit_fini(&recording.limit);
    return status == UT_EXIT_OK && !whole ? UT_EXIT_FAILURE : status;
}
