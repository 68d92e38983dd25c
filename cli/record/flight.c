#include "record/flight.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/file_name.h"
#include "base/log.h"
#include "perfetto/file.h"
#include "record/window.h"

/* A program that is slow all day must not fill the disk. */
enum {
    MAX_INCIDENTS = 20
};

/* A snapshot is delayed this long, so that it has the incident's GPU events too. */
#define INCIDENT_DELAY_NS (100 * UT_NS_PER_MS)

/* The window reaches back to the start of a frame that has not ended, since that frame may turn out
 * to be the cause of a snapshot. After this long, the program is taken to have stopped drawing. */
#define MAX_HELD_FRAME_NS (60 * UT_NS_PER_S)

/* A track that is further behind its process than this has left the marking of frames to others. */
#define MAX_FRAMES_IN_FLIGHT 16

struct frame_end {
    uint64_t time_ns; /* 0 for a track without frames */
    uint64_t process_uuid;
    uint32_t frame;
};

struct ut_flight {
    struct ut_sink sink;
    struct ut_window *window;
    struct ut_sink *memory;
    struct ut_output *output;
    uint64_t length_ns, slow_frame_ns;
    struct frame_end *frame_ends; /* by track */
    size_t frame_end_capacity;
    unsigned snapshots, incidents;
    uint64_t due_ns;            /* of the pending incident; 0 where there is none */
    uint64_t incident_start_ns; /* its snapshot reaches back this far */
    uint64_t quiet_until_ns;    /* slow frames before this would only repeat the last snapshot */
    char reason[64];
};

/* Some ordinary frames come with a slow one, so that a report can say what was different. */
static uint64_t with_lead(const struct ut_flight *flight, uint64_t frame_start_ns)
{
    return frame_start_ns - UT_MIN(frame_start_ns, flight->length_ns / 2);
}

static bool is_left_behind(const struct ut_flight *flight, const struct frame_end *end)
{
    for (size_t i = 0; i < flight->frame_end_capacity; i++) {
        const struct frame_end *other = &flight->frame_ends[i];
        if (other->time_ns > end->time_ns && other->process_uuid == end->process_uuid &&
            other->frame - end->frame > MAX_FRAMES_IN_FLIGHT)
            return true;
    }
    return false;
}

/* Where the window must begin to hold the pending incident, and all frames that have not ended. */
static uint64_t needed_start_ns(const struct ut_flight *flight)
{
    const uint64_t now_ns = ut_boot_ns();
    uint64_t start_ns = flight->due_ns ? flight->incident_start_ns : UT_WINDOW_NO_HOLD;
    for (size_t i = 0; i < flight->frame_end_capacity; i++) {
        const struct frame_end *end = &flight->frame_ends[i];
        if (end->time_ns && end->time_ns + MAX_HELD_FRAME_NS > now_ns &&
            with_lead(flight, end->time_ns) < start_ns && !is_left_behind(flight, end))
            start_ns = with_lead(flight, end->time_ns);
    }
    return start_ns;
}

static int write_window(struct ut_flight *flight, struct ut_output *output)
{
    struct ut_sink *file = ut_perfetto_file_create(output);
    if (!file) {
        ut_log("cannot write the last seconds: out of memory");
        return -ENOMEM;
    }
    ut_window_hold(flight->window, needed_start_ns(flight));
    ut_window_replay(flight->window, file);
    return file->close(file, UT_LEAVE_OPEN);
}

void ut_flight_snapshot(struct ut_flight *flight, const char *reason)
{
    struct ut_bytes path = {0};
    ut_file_name_number(&path, ut_output_path(flight->output), ++flight->snapshots);
    struct ut_output *output = path.failed ? NULL : ut_output_open(path.data, 0);
    if (output && write_window(flight, output) == 0)
        ut_log("wrote %s, because %s", path.data, reason);
    ut_bytes_fini(&path);
}

void ut_flight_incident(struct ut_flight *flight, const char *reason)
{
    flight->incident_start_ns = UT_MIN(needed_start_ns(flight), ut_window_start_ns(flight->window));
    if (flight->due_ns)
        return;
    if (flight->incidents == MAX_INCIDENTS) {
        UT_LOG_ONCE(
            "%d snapshots were written unasked; from now on only those that you ask for are",
            MAX_INCIDENTS);
        return;
    }
    flight->incidents++;
    flight->due_ns = ut_boot_ns() + INCIDENT_DELAY_NS;
    snprintf(flight->reason, sizeof(flight->reason), "%s", reason);
}

static void watch_frames(struct ut_flight *flight, const struct ut_event *event)
{
    const size_t index = event->track->index;
    if (event->type == UT_EVENT_FRAME
            ? !UT_ARRAY_RESERVE(flight->frame_ends, flight->frame_end_capacity, index + 1)
            : index >= flight->frame_end_capacity)
        return;
    struct frame_end *previous = &flight->frame_ends[index];
    /* Only consecutive frames count: a queue or a thread that had no work for some frames is not
     * slow. */
    if (flight->slow_frame_ns && event->type == UT_EVENT_FRAME && previous->time_ns &&
        event->frame == previous->frame + 1 &&
        event->time_ns > previous->time_ns + flight->slow_frame_ns &&
        event->time_ns >= flight->quiet_until_ns) {
        char reason[sizeof(flight->reason)];
        snprintf(reason, sizeof(reason), "frame %u took %.1f ms", (unsigned)event->frame,
                 (double)(event->time_ns - previous->time_ns) / UT_NS_PER_MS);
        ut_flight_incident(flight, reason);
        flight->incident_start_ns =
            UT_MIN(flight->incident_start_ns, with_lead(flight, previous->time_ns));
        flight->quiet_until_ns =
            event->time_ns + UT_MAX(flight->length_ns / 2, 2 * INCIDENT_DELAY_NS);
    }
    *previous = event->type == UT_EVENT_FRAME
                    ? (struct frame_end){event->time_ns, event->track->process_uuid, event->frame}
                    : (struct frame_end){0};
}

static void write_event(struct ut_sink *sink, const struct ut_event *event)
{
    struct ut_flight *flight = UT_CONTAINER_OF(sink, struct ut_flight, sink);
    flight->memory->write(flight->memory, event);
    if (event->type == UT_EVENT_HANG)
        ut_flight_incident(flight, "the GPU hung");
    else if (event->type == UT_EVENT_FRAME || event->type == UT_EVENT_TRACK_END)
        watch_frames(flight, event);
}

static int flush(struct ut_sink *sink)
{
    struct ut_flight *flight = UT_CONTAINER_OF(sink, struct ut_flight, sink);
    if (flight->due_ns && ut_boot_ns() >= flight->due_ns) {
        ut_flight_snapshot(flight, flight->reason);
        flight->due_ns = 0;
    }
    ut_window_hold(flight->window, needed_start_ns(flight));
    return flight->memory->flush(flight->memory);
}

static int close_flight(struct ut_sink *sink, uint64_t end_ns)
{
    struct ut_flight *flight = UT_CONTAINER_OF(sink, struct ut_flight, sink);
    int error = write_window(flight, flight->output);
    flight->memory->close(flight->memory, end_ns);
    free(flight->frame_ends);
    free(flight);
    return error;
}

struct ut_flight *ut_flight_create(struct ut_output *output, uint64_t length_ns,
                                   uint64_t slow_frame_ns)
{
    struct ut_flight *flight = malloc(sizeof(*flight));
    struct ut_window *window = flight ? ut_window_create(length_ns) : NULL;
    if (!window) {
        free(flight);
        ut_output_close(output);
        return NULL;
    }
    *flight = (struct ut_flight){
        .sink = {.write = write_event, .flush = flush, .close = close_flight},
        .window = window,
        .memory = ut_window_sink(window),
        .output = output,
        .length_ns = length_ns,
        .slow_frame_ns = slow_frame_ns,
    };
    return flight;
}

struct ut_sink *ut_flight_sink(struct ut_flight *flight)
{
    return &flight->sink;
}
