#include "read/chrome/events.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/log.h"
#include "read/chrome/numbers.h"
#include "read/names.h"
#include "read/order/phases.h"
#include "read/scan.h"

void ut_chrome_events_init(struct ut_chrome_events *events, const struct ut_read_job *job)
{
    *events = (struct ut_chrome_events){.job = job, .tracks.input = job->input};
    ut_slices_init(&events->slices, job->input, &events->names);
}

bool ut_chrome_needs_args(const struct ut_chrome_events *events, char phase)
{
    return !phase || phase == 'M' || phase == 'C' ||
           (events->job->wants_args && ut_phase_is_slice(phase));
}

static struct ut_chrome_track *thread_of(struct ut_chrome_events *events,
                                         const struct ut_chrome_fields *fields,
                                         struct ut_chrome_track *process)
{
    const struct ut_text tid = ut_chrome_field(fields, UT_CHROME_TID);
    return ut_chrome_thread(&events->tracks, process,
                            tid.size ? tid : ut_chrome_field(fields, UT_CHROME_PID));
}

static void add_metadata(struct ut_chrome_events *events, const struct ut_chrome_fields *fields,
                         struct ut_chrome_track *process)
{
    const struct ut_text kind = ut_chrome_field(fields, UT_CHROME_NAME);
    const struct ut_arg *name =
        ut_arg_find(fields->args.args, (uint32_t)fields->args.count, UT_TEXT("name"));
    struct ut_chrome_track *track = NULL;
    if (ut_text_equal(kind, UT_TEXT("process_name")))
        track = process;
    else if (ut_text_equal(kind, UT_TEXT("thread_name")))
        track = thread_of(events, fields, process);
    if (track && name)
        ut_chrome_rename(&events->tracks, track, name->value);
}

/* Each argument is a counter of its own, and is named as the trace processor names it. */
static void add_counters(struct ut_chrome_events *events, const struct ut_chrome_fields *fields,
                         struct ut_chrome_track *process, uint64_t time_ns)
{
    const struct ut_text prefix = ut_chrome_field(fields, UT_CHROME_NAME);
    const struct ut_text id = ut_chrome_field(fields, UT_CHROME_ID);
    struct ut_bytes *name = &events->counter_name;
    for (size_t i = 0; i < fields->args.count; i++) {
        const struct ut_arg *arg = &fields->args.args[i];
        struct ut_event event = {.type = UT_EVENT_COUNTER, .time_ns = time_ns};
        if (!ut_chrome_real(arg->value, &event.value))
            continue;
        ut_bytes_clear(name);
        ut_bytes_append(name, prefix.data, prefix.size);
        ut_bytes_append(name, " id: ", id.size ? strlen(" id: ") : 0);
        ut_bytes_append(name, id.data, id.size);
        ut_bytes_append(name, " ", 1);
        ut_bytes_append(name, arg->name.data, arg->name.size);
        if (name->failed)
            ut_input_out_of_memory(events->job->input);
        const struct ut_chrome_track *counter =
            ut_chrome_named_track(&events->tracks, process, UT_TRACK_COUNTER, ut_bytes_text(name));
        if (!counter)
            return;
        event.track = &counter->track;
        ut_slices_add(&events->slices, &event, 0);
    }
}

/* A hash of the event's id, which holds in all processes unless it is local. 0 for none. */
static uint64_t id_of(const struct ut_chrome_fields *fields, const struct ut_chrome_track *process)
{
    const struct ut_text scope = ut_chrome_field(fields, UT_CHROME_SCOPE);
    struct ut_text id = ut_chrome_field(fields, UT_CHROME_ID);
    id = id.size ? id : ut_chrome_field(fields, UT_CHROME_GLOBAL_ID);
    const uint64_t seed = id.size ? 0 : process->track.uuid;
    id = id.size ? id : ut_chrome_field(fields, UT_CHROME_LOCAL_ID);
    return id.size ? ut_hash_bytes(id.data, id.size, ut_hash_bytes(scope.data, scope.size, seed))
                   : 0;
}

/* Clang adds its sums for each name as made-up threads, each with one slice from time 0. */
static bool is_clangs_total(const struct ut_chrome_fields *fields, const struct ut_event *event)
{
    return event->time_ns == UT_CHROME_MAX_NS && ut_chrome_phase(fields) == 'X' &&
           ut_starts_with(event->name.text, UT_TEXT("Total "));
}

/* False for an event that lacks something. */
static bool add_slice(struct ut_chrome_events *events, struct ut_chrome_fields *fields,
                      struct ut_chrome_track *process, struct ut_event *event)
{
    const char phase = ut_chrome_phase(fields);
    const bool is_async = ut_phase_is_async(phase);
    const uint64_t id = is_async ? id_of(fields, process) : 0;
    int64_t duration_ns = 0;
    if ((is_async && !id) ||
        (phase == 'X' &&
         !ut_chrome_time_ns(ut_chrome_field(fields, UT_CHROME_DURATION), &duration_ns)))
        return false;
    event->duration_ns = (uint64_t)duration_ns;

    const struct ut_text bind_id = ut_chrome_field(fields, UT_CHROME_BIND_ID);
    event->flow_id = bind_id.size ? ut_hash_bytes(bind_id.data, bind_id.size, 0) : 0;
    if (events->job->wants_args) {
        event->args = fields->args.args;
        event->arg_count = (uint32_t)fields->args.count;
    }
    for (uint32_t i = 0; i < event->arg_count; i++) {
        if (event->args[i].type == U_TRACE_VALUE_REAL)
            ut_chrome_type_number(&fields->args.args[i]);
    }

    struct ut_chrome_track *track =
        is_async ? ut_chrome_named_track(&events->tracks, process, UT_TRACK_NAMED, event->name.text)
                 : thread_of(events, fields, process);
    if (!track)
        return true;
    track->track.holds_totals |= is_clangs_total(fields, event);
    event->track = &track->track;
    const struct ut_text category = ut_chrome_field(fields, UT_CHROME_CATEGORY);
    ut_phase_add(&events->slices, phase, event,
                 is_async ? ut_phase_async_stack(phase, id, category, event->name.text)
                          : track->track.uuid);
    return true;
}

/* A slice holds one flow, but many may pass through it. So each point becomes an instant. */
static void add_flow_point(struct ut_chrome_events *events, const struct ut_chrome_fields *fields,
                           struct ut_chrome_track *process, struct ut_event *event)
{
    const struct ut_text category = ut_chrome_field(fields, UT_CHROME_CATEGORY);
    const uint64_t id = id_of(fields, process);
    const struct ut_chrome_track *thread = id ? thread_of(events, fields, process) : NULL;
    if (!thread)
        return;
    event->track = &thread->track;
    event->flow_id = ut_hash_bytes(event->name.text.data, event->name.text.size,
                                   ut_hash_bytes(category.data, category.size, id));
    ut_phase_add(&events->slices, 'i', event, thread->track.uuid);
}

/* False for an event that lacks something. */
static bool add_timed(struct ut_chrome_events *events, struct ut_chrome_fields *fields,
                      struct ut_chrome_track *process)
{
    int64_t time_ns;
    if (!ut_chrome_time_ns(ut_chrome_field(fields, UT_CHROME_TIME), &time_ns))
        return false;
    events->earliest_ns = UT_MIN(events->earliest_ns, time_ns);

    /* Times may be negative, so they are sorted with an offset. */
    struct ut_event event = {.time_ns = (uint64_t)time_ns + UT_CHROME_MAX_NS,
                             .frame = UT_NO_FRAME,
                             .depth = UT_NO_DEPTH};
    const struct ut_text name = ut_chrome_field(fields, UT_CHROME_NAME);
    const char phase = ut_chrome_phase(fields);
    if (phase == 'C') {
        add_counters(events, fields, process, event.time_ns);
        return true;
    }
    if (name.size)
        event.name = ut_name_of(&events->names, name);
    if (ut_phase_is_slice(phase))
        return add_slice(events, fields, process, &event);
    add_flow_point(events, fields, process, &event);
    return true;
}

static bool is_read(const struct ut_chrome_events *events, char phase)
{
    const bool is_flow = phase == 's' || phase == 't' || phase == 'f';
    return phase == 'M' || phase == 'C' || ut_phase_is_slice(phase) ||
           (is_flow && events->job->wants_flows);
}

void ut_chrome_add(struct ut_chrome_events *events, struct ut_chrome_fields *fields,
                   uint64_t offset)
{
    const char phase = ut_chrome_phase(fields);
    /* Writers end their arrays with an empty event, so that every other has a comma. */
    bool is_whole = phase || !ut_chrome_field(fields, UT_CHROME_TIME).size;
    if (is_read(events, phase)) {
        if (!ut_chrome_needs_args(events, phase))
            ut_arg_list_clear(&fields->args);
        struct ut_chrome_track *process =
            ut_chrome_process(&events->tracks, ut_chrome_field(fields, UT_CHROME_PID));
        if (!process || !ut_arg_list_finish(&fields->args, events->job->input))
            return;
        if (phase == 'M')
            add_metadata(events, fields, process);
        else
            is_whole = add_timed(events, fields, process);
    }
    if (!is_whole && !events->unreadable_count++)
        events->first_unreadable_offset = offset;
}

void ut_chrome_events_fini(struct ut_chrome_events *events)
{
    struct ut_input *input = events->job->input;
    if (events->unreadable_count && !input->failed) {
        ut_log("%s: warning: skipped events that lack a usable \"ph\", \"ts\", \"dur\" or \"id\" "
               "(times are in microseconds): %" PRIu64 ", the first at byte %" PRIu64,
               input->name, events->unreadable_count, events->first_unreadable_offset);
        input->damaged = true;
        const struct ut_chrome_track *process = ut_chrome_process(&events->tracks, UT_TEXT(""));
        if (process)
            events->job->sink->write(events->job->sink,
                                     &(struct ut_event){.type = UT_EVENT_LOSS,
                                                        .track = &process->track,
                                                        .count = events->unreadable_count});
    }
    ut_chrome_settle_names(&events->tracks);
    ut_slices_finish(&events->slices, events->job->sink, &events->tracks.index_count,
                     (uint64_t)(UT_CHROME_MAX_NS + events->earliest_ns));
    ut_chrome_tracks_fini(&events->tracks, events->job->sink);
    ut_intern_fini(&events->names);
    ut_bytes_fini(&events->counter_name);
}
