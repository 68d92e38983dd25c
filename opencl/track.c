#include "track.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/keep_errno.h"
#include "base/lifecycle.h"
#include "base/log.h"
#include "base/settings.h"
#include "capture/gpu_events.h"

/* A kernel that computes for many seconds is not unusual, as a frame of that length would be. */
#define HANG_TIMEOUT_MS 60000
#define WATCH_AFTER_NS ((uint64_t)UT_NS_PER_S)

/* A batch takes much more memory than a command. So when very many commands have finished at once,
 * the context is given time to catch up after this many. */
#define BATCHES_AT_ONCE 256
#define CATCH_UP_NS ((uint64_t)UT_NS_PER_S)

static atomic_int unset_user_events;

void ut_cl_count_unset_user_events(int change)
{
    atomic_fetch_add_explicit(&unset_user_events, change, memory_order_relaxed);
}

static void append(struct ut_cl_command_list *list, struct ut_cl_command_list more)
{
    if (!more.first)
        return;
    *(list->last ? &list->last->next : &list->first) = more.first;
    list->last = more.last;
}

static void recycle(struct ut_cl_track *track, struct ut_cl_command *command)
{
    pthread_mutex_lock(&track->lock);
    command->next = track->spare;
    track->spare = command;
    pthread_mutex_unlock(&track->lock);
}

/* The context's callbacks. A batch's flush data is its command, which holds both of its times. So a
 * timestamp is one byte that is never written, and its offset says which of the two it is. */

static void *create_buffer(struct u_trace_context *context, uint64_t size_B)
{
    (void)size_B;
    return context;
}

static void delete_buffer(struct u_trace_context *context, void *buffer)
{
    (void)context, (void)buffer;
}

static bool record_timestamp(struct u_trace *ut, void *cs, void *timestamps, uint64_t offset_B,
                             uint32_t flags)
{
    (void)ut, (void)cs, (void)timestamps, (void)offset_B, (void)flags;
    return true;
}

static uint64_t read_timestamp(struct u_trace_context *context, void *timestamps, uint64_t offset_B,
                               uint32_t flags, void *flush_data)
{
    (void)context, (void)timestamps, (void)flags;
    const struct ut_cl_command *command = flush_data;
    return command->times_ns[offset_B];
}

static enum u_trace_progress get_progress(struct u_trace_context *context, void *timestamps,
                                          uint64_t offset_B, void *flush_data)
{
    (void)context;
    const struct ut_cl_command *command = flush_data;
    /* The context only gets a command that has started. */
    if (timestamps)
        return offset_B == 0 ? U_TRACE_PROGRESS_DONE : U_TRACE_PROGRESS_PENDING;
    return command->outcome;
}

static void delete_flush_data(struct u_trace_context *context, void *flush_data)
{
    recycle(UT_CONTAINER_OF(context, struct ut_cl_track, context), flush_data);
}

/* The times are boot times already. */
static bool calibrate(struct u_trace_context *context, struct u_trace_calibration *now)
{
    (void)context;
    now->gpu_ns = now->cpu_ns = ut_boot_ns();
    now->cpu_clock = CLOCK_BOOTTIME;
    return true;
}

struct ut_cl_track *ut_cl_track_create(cl_device_id device, unsigned device_number,
                                       unsigned queue_number)
{
    struct ut_cl_track *track = malloc(sizeof(*track));
    if (!track)
        return NULL;
    *track = (struct ut_cl_track){
        .lock = PTHREAD_MUTEX_INITIALIZER, .device = device, .device_number = device_number};

    char whole[1024] = "", name[2 * UT_CL_DEVICE_NAME_SIZE];
    ut_cl_next.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof(whole) - 1, whole, NULL);
    snprintf(track->device_name, sizeof(track->device_name), "%.*s", UT_CL_DEVICE_NAME_SIZE - 1,
             whole);
    snprintf(name, sizeof(name), "OpenCL queue %u.%u, %s", device_number, queue_number,
             track->device_name);
    u_trace_context_init_with(&track->context, &(struct u_trace_context_params){
                                                   .name = name,
                                                   .level = U_TRACE_LEVEL_INTERPOSER,
                                                   .hang_timeout_ms = HANG_TIMEOUT_MS,
                                                   .timestamp_size_bytes = 1,
                                                   .recycle_buffers = true,
                                                   .create_buffer = create_buffer,
                                                   .delete_buffer = delete_buffer,
                                                   .record_ts = record_timestamp,
                                                   .read_ts = read_timestamp,
                                                   .get_progress = get_progress,
                                                   .delete_flush_data = delete_flush_data,
                                                   .calibrate = calibrate,
                                               });
    return track;
}

/* Call with the track's lock held. Returns NULL at the limit, or when memory runs out. */
static struct ut_cl_command *take_spare(struct ut_cl_track *track)
{
    struct ut_cl_command *command = track->spare;
    if (UT_LIKELY(command)) {
        track->spare = command->next;
    } else if (track->allocated < ut_settings()->buffer_size / sizeof(*command)) {
        UT_KEEP_ERRNO;
        command = malloc(sizeof(*command));
        track->allocated += command != NULL;
    }
    return command;
}

void ut_cl_track_add(struct ut_cl_track *track, const struct ut_cl_command *command)
{
    pthread_mutex_lock(&track->lock);
    struct ut_cl_command *copy = take_spare(track);
    if (copy) {
        *copy = *command;
        copy->next = NULL;
        append(&track->added, (struct ut_cl_command_list){copy, copy});
    }
    pthread_mutex_unlock(&track->lock);
    if (copy)
        return;
    UT_KEEP_ERRNO;
    ut_cl_next.clReleaseEvent(command->event);
    ut_capture_count_dropped(1);
}

static void give_to_context(struct ut_cl_track *track, struct ut_cl_command *command)
{
    struct u_trace range;
    u_trace_init(&range, &track->context);
    command->record_range(&range, &command->work);
    u_trace_flush_with(&range, &(struct u_trace_flush_params){
                                   .flush_data = command,
                                   .free_data = true,
                                   .watch_if_empty = true,
                                   .submission_id = command->submission_id,
                                   .submit_ns = command->called_ns,
                               });
    u_trace_fini(&range);
}

static bool read_time(cl_event event, cl_profiling_info which, uint64_t *time_ns)
{
    return ut_cl_next.clGetEventProfilingInfo(event, which, sizeof(*time_ns), time_ns, NULL) ==
           CL_SUCCESS;
}

/* Returns false where the driver has no real times for this finished command. */
static bool read_times(struct ut_cl_track *track, struct ut_cl_command *command)
{
    struct ut_cl_profile profile = {0};
    const struct ut_cl_observed observed = {command->called_ns, command->returned_ns, ut_boot_ns()};
    read_time(command->event, CL_PROFILING_COMMAND_QUEUED, &profile.queued_ns);
    if (!read_time(command->event, CL_PROFILING_COMMAND_START, &profile.start_ns) ||
        !read_time(command->event, CL_PROFILING_COMMAND_END, &profile.end_ns)) {
        UT_LOG_ONCE("the OpenCL driver of \"%s\" gives no profiling times for a command, so such "
                    "commands get no range; the program's calls are still traced",
                    track->device_name);
        return false;
    }
    if (ut_cl_times_are_made_up(&track->clock, &profile, &observed)) {
        UT_LOG_ONCE("the OpenCL driver of \"%s\" gives made-up profiling times (a command started "
                    "at %" PRIu64 " ns and ended at %" PRIu64 " ns), so such commands get no "
                    "range; the program's calls are still traced",
                    track->device_name, profile.start_ns, profile.end_ns);
        return false;
    }
    command->times_ns[0] = ut_cl_device_clock_place(&track->clock, &profile, &observed);
    command->times_ns[1] = command->times_ns[0] + (profile.end_ns - profile.start_ns);

    /* A driver may compile a kernel as it first runs, and so add exit handlers for its compiler.
     * The wait for the last commands has to come before those. */
    if (command->work.kernel && !track->has_timed_kernel) {
        track->has_timed_kernel = true;
        ut_lifecycle_schedule_exit();
    }
    return true;
}

/* For a command that has left `pending`. One that has failed, or is given up, counts as dropped. */
static void finish(struct ut_cl_track *track, struct ut_cl_command *command, bool is_complete)
{
    const bool is_timed = is_complete && read_times(track, command);
    const bool is_watched = command == track->watched;
    ut_cl_next.clReleaseEvent(command->event);
    if (is_complete)
        track->lacks_times = !track->clock.has_offset;
    /* Nothing is lost on a device that never has times. */
    if (track->lacks_times && !is_watched) {
        recycle(track, command);
        return;
    }
    command->outcome = is_timed ? U_TRACE_PROGRESS_DONE : U_TRACE_PROGRESS_DISCARD;
    if (is_watched)
        track->watched = NULL;
    else
        give_to_context(track, command);
}

/* Returns a negative number for a command that has failed. */
static cl_int status_of(const struct ut_cl_command *command)
{
    cl_int status = CL_INVALID_EVENT;
    ut_cl_next.clGetEventInfo(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status),
                              &status, NULL);
    return status;
}

/* Some drivers never say that a command is running. But one that is only submitted may be waiting
 * for a user event. */
static bool has_started(cl_int status)
{
    return status == CL_RUNNING || (status == CL_SUBMITTED && unset_user_events <= 0);
}

static void watch_if_slow(struct ut_cl_track *track, struct ut_cl_command *command)
{
    const uint64_t now_ns = ut_boot_ns();
    if (!command->started_ns)
        command->started_ns = now_ns;
    if (now_ns - command->started_ns >= WATCH_AFTER_NS && !track->lacks_times) {
        track->watched = command;
        give_to_context(track, command);
    }
}

static void take_added(struct ut_cl_track *track)
{
    pthread_mutex_lock(&track->lock);
    append(&track->pending, track->added);
    track->added = (struct ut_cl_command_list){0};
    pthread_mutex_unlock(&track->lock);
}

void ut_cl_track_collect(struct ut_cl_track *track, enum ut_cl_collect_mode mode,
                         struct ut_cl_collected *collected)
{
    take_added(track);
    struct ut_cl_command *previous = NULL;
    for (struct ut_cl_command **link = &track->pending.first, *command; (command = *link);) {
        const cl_int status = status_of(command);
        if (status <= CL_COMPLETE || mode == UT_CL_COLLECT_AND_DROP) {
            *link = command->next;
            if (!*link)
                track->pending.last = previous;
            finish(track, command, status == CL_COMPLETE);
            if (++collected->finished % BATCHES_AT_ONCE == 0 && !track->watched)
                u_trace_context_wait(&track->context, CATCH_UP_NS);
            continue;
        }
        collected->unfinished++;
        collected->started += has_started(status);
        if (mode == UT_CL_COLLECT_AND_WATCH && !track->watched && has_started(status))
            watch_if_slow(track, command);
        if (!track->is_out_of_order)
            break;
        previous = command;
        link = &command->next;
    }
    u_trace_context_process(&track->context, false);
}

bool ut_cl_track_holds(const struct ut_cl_track *track, cl_event event)
{
    const struct ut_cl_command *command = track->pending.first;
    while (command && command->event != event)
        command = command->next;
    return command != NULL;
}

/* The parent's threads may have been in the middle of any change, so its commands are leaked. */
void ut_cl_track_after_fork(struct ut_cl_track *track)
{
    track->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    track->added = track->pending = (struct ut_cl_command_list){0};
    track->spare = track->watched = NULL;
    track->allocated = 0;
}
