#include "analysis/collector.h"

#include <stdio.h>

#include "analysis/problems.h"
#include "analysis/rounds.h"
#include "model/nesting.h"

#define EVENTS_PER_ROUND (1u << 18)

/* These take more room than other events, and count as several. Frames are also kept for longer. */
#define RANGE_WEIGHT 2
#define MARK_WEIGHT 8

#define MAX_TRACKS 32768
#define MAX_OPEN_SCOPES (1u << 17)
#define MAX_SCOPE_NAME 200
#define MAX_NAMED_SCOPES 64

struct open_scope {
    uint64_t start_ns;
    uint64_t position; /* of its begin in the track's log */
    uint32_t label;
    uint32_t offset; /* of its own name in `names`, if that has grown since */
    uint32_t detail;
    enum u_trace_role role;
    bool ends_frame, is_abandoned;
};

/* What is kept for a track of the stream while it lasts. */
struct track {
    struct collector *collector;
    uint32_t index; /* among the analysis's tracks */
    struct ut_process *process;
    struct ut_nesting nesting; /* for a queue */
    struct ut_scope_log *log;  /* for any other */
    UT_VECTOR(struct open_scope) open;
    struct ut_bytes names; /* of the open scopes whose label is not their name */
    size_t skipped;        /* open scopes past the limit */
};

struct collector {
    struct ut_sink sink;
    struct ut_analysis *analysis;
    struct ut_rounds rounds;
    UT_VECTOR(struct track *) tracks;
    size_t round_events, open_scopes;
};

static void keep_range(struct ut_nesting *nesting, const struct ut_span *span)
{
    const struct track *track = UT_CONTAINER_OF(nesting, struct track, nesting);
    struct ut_span *kept = ut_rounds_add_range(&track->collector->rounds);
    *kept = *span;
    kept->track = track->index;
}

static void copy_name(char name[UT_MAX_TRACK_NAME], struct ut_text text)
{
    if (text.size)
        snprintf(name, UT_MAX_TRACK_NAME, "%.*s", (int)UT_MIN(text.size, UT_MAX_TRACK_NAME),
                 text.data);
}

static void name_track(struct ut_track_info *info, const struct ut_track *source)
{
    copy_name(info->name, source->name);
    info->is_tracers = source->kind == UT_TRACK_THREAD &&
                       (strncmp(info->name, "utrace-", 7) == 0 || strstr(info->name, "traceq0"));
    info->is_tracers |= source->holds_totals;
    copy_name(info->process->name, source->process_name);
}

/* Past the limit, a track shares its process's last one of that kind. Named tracks may be far more
 * than the others, and must leave room for them. */
static uint32_t add_info(struct collector *collector, const struct ut_track *source)
{
    struct ut_analysis *analysis = collector->analysis;
    bool gpu = source->kind == UT_TRACK_QUEUE;
    bool named = source->kind == UT_TRACK_NAMED;
    struct ut_process *process = ut_frames_process(&analysis->frames, source);
    uint32_t *last = gpu ? &process->last_queues[source->level] : &process->last_cpu_tracks[named];
    if (analysis->tracks.count < (named ? MAX_TRACKS / 2 : MAX_TRACKS) || !*last) {
        struct ut_track_info *info = UT_PUSH(analysis->tracks);
        *last = (uint32_t)analysis->tracks.count;
        *info = (struct ut_track_info){
            .pid = source->pid,
            .tid = source->kind == UT_TRACK_THREAD ? source->tid : 0,
            .process = process,
            .level = source->level,
            .gpu = gpu,
            .is_async = source->is_async,
            .clock_estimated = gpu && source->clock_estimated,
        };
        copy_name(info->name, gpu ? UT_TEXT("queue") : UT_TEXT("thread"));
        name_track(info, source);
        analysis->clock_estimated |= info->clock_estimated;
    }
    return *last - 1;
}

static struct ut_track_info *info_of(const struct track *track)
{
    return &track->collector->analysis->tracks.items[track->index];
}

static struct track *add_track(struct collector *collector, const struct ut_event *event)
{
    const struct ut_track *source = event->track;
    struct track *track = UT_NEW(struct track);
    track->collector = collector;
    track->nesting.tree = &collector->rounds.tally.paths.work;
    track->nesting.finished = keep_range;
    if (source->kind == UT_TRACK_QUEUE) {
        track->index = add_info(collector, source);
    } else {
        uint32_t *index;
        track->log = ut_threads_join(&collector->rounds.threads, source, &index);
        /* A program may make a track for each request, which then holds one scope. */
        UT_START_SMALL(track->open, 1);
        UT_START_SMALL(track->log->steps, 2);
        if (*index == UT_NO_TRACK)
            *index = add_info(collector, source);
        track->index = *index;
    }
    track->process = info_of(track)->process;
    track->process->first_ns = UT_MIN(track->process->first_ns, event->time_ns);
    UT_RESERVE(collector->tracks, source->index + 1);
    return collector->tracks.items[source->index] = track;
}

static struct track *find_track(const struct collector *collector, const struct ut_track *source)
{
    return source->index < collector->tracks.capacity ? collector->tracks.items[source->index]
                                                      : NULL;
}

static inline struct track *track_of(struct collector *collector, const struct ut_event *event)
{
    struct track *track = find_track(collector, event->track);
    return UT_LIKELY(track) ? track : add_track(collector, event);
}

static uint32_t tag_of(const struct collector *collector, const struct ut_event *event)
{
    struct ut_observer *observer = collector->analysis->options.observer;
    return observer && observer->tag ? observer->tag(observer, event) : 0;
}

static void note_feeding(struct track *track)
{
    struct ut_track_info *info = info_of(track);
    if (info->feeds_gpu)
        return;
    info->feeds_gpu = true;
    if (info->tid)
        info->load =
            ut_thread_load_of(&track->collector->analysis->thread_times, info->process, info->tid);
    if (info->tid && info->load) {
        info->load->feeds_gpu = true;
        info->load->track = track->index;
    }
}

static inline bool matches_frame_on(const struct collector *collector, struct ut_text name)
{
    struct ut_text wanted = collector->analysis->options.frame_on;
    return UT_UNLIKELY(wanted.size) && ut_text_equal(name, wanted);
}

static void add_frame_end(struct track *track, uint64_t time_ns)
{
    const struct ut_track_info *info = info_of(track);
    if (info->gpu && info->level == UT_LEVEL_DRIVER &&
        track->process->levels & ~(1u << UT_LEVEL_DRIVER))
        return;
    *UT_PUSH(track->process->frame_ends) = (struct ut_frame_end){time_ns, track->index, info->gpu};
    track->collector->round_events += MARK_WEIGHT - 1;
}

/* Notes what a scope with a role or a submission says about its thread and the program. */
static void note_role(struct track *track, struct open_scope *scope, const struct ut_event *event)
{
    struct ut_analysis *analysis = track->collector->analysis;
    struct ut_track_info *info = info_of(track);
    if (event->role)
        ut_label_set_role(&analysis->labels, scope->label, event->role);
    if (event->role == U_TRACE_ROLE_SUBMIT || (event->submission_id && !event->role)) {
        analysis->submits = track->process->submits = true;
        ut_submits_add(&track->collector->rounds.tally.submits, track->process->index,
                       ut_span_submission(event->submission_id), track->index, event->time_ns);
        note_feeding(track);
    } else if (event->role == U_TRACE_ROLE_PRESENT) {
        uint64_t vsync = ut_event_number(event, UT_TEXT("vsync"), UINT64_MAX);
        analysis->presents_with_vsync |= vsync == 1;
        analysis->presents_without_vsync |= vsync == 0;
        note_feeding(track);
    } else if (!ut_role_waits(event->role)) {
        scope->detail = ut_detail_of(&analysis->hotspots.identities, UT_NO_DETAIL, event);
    } else if (!info->tid && !info->load) {
        /* A thread's polling is shown on a track of its own, which names the thread. */
        int32_t tid = (int32_t)ut_event_number(event, UT_TEXT("tid"), 0);
        info->load = tid ? ut_thread_load_of(&analysis->thread_times, info->process, tid) : NULL;
    }
}

static void begin_scope(struct collector *collector, struct track *track,
                        const struct ut_event *event)
{
    if (UT_UNLIKELY(track->skipped || collector->open_scopes == MAX_OPEN_SCOPES)) {
        track->skipped++;
        collector->analysis->too_deep++;
        return;
    }
    bool formatted = event->format.text.size;
    uint32_t label =
        ut_label_of(&collector->analysis->labels, formatted ? &event->format : &event->name, event);
    struct open_scope *scope = UT_PUSH(track->open);
    *scope = (struct open_scope){
        .start_ns = event->time_ns,
        .position = ut_scope_log_position(track->log),
        .label = label,
        .offset = (uint32_t)track->names.size,
        .role = event->role,
        .ends_frame = matches_frame_on(collector, event->name.text) ||
                      matches_frame_on(collector, event->format.text),
    };
    collector->open_scopes++;
    if (formatted || label == UT_OTHER_LABEL)
        ut_bytes_append(&track->names, event->name.text.data,
                        UT_MIN(event->name.text.size, MAX_SCOPE_NAME));
    if (event->role || event->submission_id)
        note_role(track, scope, event);
    ut_scope_log_add(track->log, label, tag_of(collector, event), event->time_ns);
}

static void add_results(struct track *track, const struct ut_event *event)
{
    if (track->skipped || !track->open.count)
        return;
    struct open_scope *scope = &track->open.items[track->open.count - 1];
    const struct ut_arg *mark = ut_arg_find(event->args, event->arg_count, ut_abandoned_arg().name);
    scope->is_abandoned |= mark && mark->type == U_TRACE_VALUE_BOOL && mark->number.uint;
    struct ut_labels *labels = &track->collector->analysis->labels;
    struct ut_step *begin =
        labels->by.count ? ut_scope_log_find(track->log, scope->position) : NULL;
    if (begin)
        begin->label = scope->label = ut_label_with_results(labels, scope->label, event);
    if (scope->role)
        scope->detail =
            ut_detail_of(&track->collector->analysis->hotspots.identities, scope->detail, event);
}

static void end_scope(struct collector *collector, struct track *track, uint64_t time_ns)
{
    if (UT_UNLIKELY(track->skipped)) {
        track->skipped--;
        return;
    }
    if (UT_UNLIKELY(!track->open.count)) {
        collector->analysis->unmatched++;
        return;
    }
    const struct open_scope *scope = &track->open.items[--track->open.count];
    track->names.size = scope->offset;
    collector->open_scopes--;
    if (UT_UNLIKELY(scope->is_abandoned)) {
        /* An abandoned scope was closed by the end of an outer one, so its duration is unknown. */
        struct ut_text name = ut_label_parts(&collector->analysis->labels, scope->label).name;
        ut_note_unmatched(collector->analysis, &(struct ut_event){.name.text = name, .count = 1});
        ut_scope_log_add(track->log, UT_STEP_ABANDON, 0, time_ns);
        return;
    }
    collector->rounds.first_scope_end_ns = UT_MIN(collector->rounds.first_scope_end_ns, time_ns);
    bool for_display =
        scope->role == U_TRACE_ROLE_PRESENT || scope->role == U_TRACE_ROLE_WAIT_DISPLAY;
    ut_scope_log_add(track->log, UT_STEP_END,
                     scope->detail | (for_display ? UT_WAITS_FOR_DISPLAY : 0), time_ns);
    if (scope->role == U_TRACE_ROLE_COMPILE)
        ut_rounds_add_compile(&collector->rounds, (struct ut_period){scope->start_ns, time_ns});
    if (scope->ends_frame)
        add_frame_end(track, time_ns);
}

static void add_range(struct collector *collector, struct track *track,
                      const struct ut_event *event)
{
    struct ut_analysis *analysis = collector->analysis;
    struct ut_identities *identities = &analysis->hotspots.identities;
    size_t known_kinds = identities->kinds.count;
    uint32_t kind =
        ut_work_kind_of(identities, ut_label_of(&analysis->labels, &event->name, event), event);
    /* A clock may be found faulty at any range. */
    analysis->clock_estimated |= event->track->clock_estimated;
    analysis->queue_notes |= event->track->notes;
    if (UT_UNLIKELY(kind == known_kinds) && !analysis->labels.by.count &&
        (event->role == U_TRACE_ROLE_LABEL || event->role == U_TRACE_ROLE_INTERVAL))
        ut_numbered_labels_add(&analysis->hotspots.numbered, kind, event);
    track->process->levels |= 1u << event->track->level;
    track->process->is_translated |= (event->track->notes & UT_NOTE_TRANSLATED) != 0;
    track->process->first_ns = UT_MIN(track->process->first_ns, event->time_ns);
    collector->round_events += RANGE_WEIGHT - 1;
    ut_nesting_add(
        &track->nesting, kind,
        ut_amounts_hold(&collector->rounds.tally.held_amounts, event, tag_of(collector, event)),
        event);
    if (matches_frame_on(collector, event->name.text) ||
        matches_frame_on(collector, identities->kinds.items[kind].name))
        add_frame_end(track, event->time_ns + event->duration_ns);
}

static void add_instant(struct collector *collector, const struct ut_event *event)
{
    struct ut_analysis *analysis = collector->analysis;
    struct track *track = track_of(collector, event);
    if (event->role == U_TRACE_ROLE_THREAD_TIMES) {
        ut_thread_times_add(&analysis->thread_times, track->process, event);
        return;
    }
    if (ut_allocations_add(&analysis->allocations, track->process, event) ||
        ut_executables_add(&analysis->executables, event))
        return;
    analysis->instants++;
    bool on_queue = event->track->kind == UT_TRACK_QUEUE;
    const struct ut_name *name =
        !on_queue && event->format.text.size ? &event->format : &event->name;
    if (matches_frame_on(collector, event->name.text) || matches_frame_on(collector, name->text))
        add_frame_end(track, event->time_ns);

    /* Instants are candidates for --frame-on too, but must not fill the table of names. */
    if (!analysis->frames.busiest && !analysis->labels.by.count &&
        analysis->tree.labels.count < UT_MAX_LABELS / 10)
        ut_rhythms_add(&collector->rounds.tally.rhythms,
                       ut_label_of(&analysis->labels, name, event), on_queue, U_TRACE_ROLE_INTERVAL,
                       event->time_ns);
}

static void add_sample(struct ut_analysis *analysis, const struct ut_event *event)
{
    struct ut_process *process = ut_frames_process(&analysis->frames, event->track);
    process->first_ns = UT_MIN(process->first_ns, event->time_ns);
    ut_counters_add(&analysis->counters, process, event);
}

static void mark_frame(struct collector *collector, struct track *track,
                       const struct ut_event *event)
{
    struct ut_track_info *info = info_of(track);
    struct ut_process *process = track->process;
    uint32_t number = event->frame == UT_NO_FRAME ? (uint32_t)info->marks : event->frame;
    note_feeding(track);
    if (collector->analysis->options.frame_on.size)
        return;
    ut_frames_mark(process, info->gpu ? &process->of_queues[info->level] : &process->of_threads,
                   track->index, number, event->time_ns);
    info->marks++;
    collector->round_events += MARK_WEIGHT - 1;
}

static struct ut_text open_name(const struct track *track, size_t index)
{
    const struct open_scope *open = &track->open.items[index];
    size_t end = index + 1 < track->open.count ? open[1].offset : track->names.size;
    if (end > open->offset)
        return (struct ut_text){track->names.data + open->offset, end - open->offset};
    return ut_label_parts(&track->collector->analysis->labels, open->label).name;
}

static void note_unfinished(struct ut_analysis *analysis, const struct track *track)
{
    size_t count = track->open.count;
    analysis->unfinished_count += count;
    if (!count || analysis->unfinished.count == UT_MAX_PROBLEMS)
        return;
    struct ut_unfinished *unfinished = UT_PUSH(analysis->unfinished);
    unfinished->track = track->index;
    unfinished->count = count;
    for (size_t i = count - UT_MIN(count, MAX_NAMED_SCOPES); i < count; i++) {
        struct ut_text name = open_name(track, i);
        ut_bytes_append(&unfinished->names, name.data,
                        strnlen(name.data, UT_MIN(name.size, MAX_SCOPE_NAME)));
        ut_bytes_append(&unfinished->names, "", 1);
    }
}

static void end_track(struct collector *collector, size_t index)
{
    struct track *track = collector->tracks.items[index];
    note_unfinished(collector->analysis, track);
    if (track->log) {
        for (size_t i = 0; i < track->open.count; i++)
            ut_scope_log_add(track->log, UT_STEP_ABANDON, 0, UINT64_MAX);
        track->log->ended = true;
    }
    collector->open_scopes -= track->open.count;
    ut_nesting_fini(&track->nesting);
    if (track->nesting.lost)
        ut_out_of_memory();
    free(track->open.items);
    ut_bytes_fini(&track->names);
    free(track);
    collector->tracks.items[index] = NULL;
}

static void write_rare(struct collector *collector, const struct ut_event *event)
{
    struct ut_analysis *analysis = collector->analysis;
    struct track *known = find_track(collector, event->track);
    if (event->type == UT_EVENT_FRAME) {
        mark_frame(collector, track_of(collector, event), event);
    } else if (event->type == UT_EVENT_INSTANT) {
        add_instant(collector, event);
    } else if (event->type == UT_EVENT_COUNTER) {
        add_sample(analysis, event);
    } else if (event->type == UT_EVENT_ARGS && known) {
        add_results(known, event);
    } else if (event->type == UT_EVENT_LOSS) {
        analysis->missing_processes += ut_is_missing_process(event);
        analysis->dropped += event->count;
        analysis->dropped_on_queues += event->track->kind == UT_TRACK_QUEUE ? event->count : 0;
    } else if (event->type == UT_EVENT_UNMATCHED) {
        ut_note_unmatched(analysis, event);
    } else if (event->type == UT_EVENT_HANG) {
        ut_note_hang(analysis, track_of(collector, event)->index, event);
    } else if (event->type == UT_EVENT_TRACK_RENAMED && known) {
        name_track(info_of(known), event->track);
    } else if (event->type == UT_EVENT_TRACK_END && known) {
        end_track(collector, event->track->index);
    }
}

static void write_event(struct ut_sink *sink, const struct ut_event *event)
{
    struct collector *collector = UT_CONTAINER_OF(sink, struct collector, sink);
    bool on_queue = event->track->kind == UT_TRACK_QUEUE;
    if (event->type == UT_EVENT_BEGIN && !on_queue)
        begin_scope(collector, track_of(collector, event), event);
    else if (event->type == UT_EVENT_END && !on_queue)
        end_scope(collector, track_of(collector, event), event->time_ns);
    else if (event->type == UT_EVENT_RANGE && on_queue)
        add_range(collector, track_of(collector, event), event);
    else
        write_rare(collector, event);
    if (++collector->round_events >= EVENTS_PER_ROUND) {
        ut_rounds_advance(&collector->rounds);
        collector->round_events = 0;
    }
}

static int flush(struct ut_sink *sink)
{
    (void)sink;
    return 0;
}

static int close_collector(struct ut_sink *sink, uint64_t end_ns)
{
    struct collector *collector = UT_CONTAINER_OF(sink, struct collector, sink);
    for (size_t i = 0; i < collector->tracks.capacity; i++) {
        struct track *track = collector->tracks.items[i];
        while (track && track->open.count && end_ns != UT_LEAVE_OPEN)
            end_scope(collector, track, end_ns);
        if (track)
            end_track(collector, i);
    }
    ut_rounds_fini(&collector->rounds);
    ut_sort_unmatched(collector->analysis);
    free(collector->tracks.items);
    free(collector);
    return 0;
}

struct ut_sink *ut_collector_create(struct ut_analysis *analysis)
{
    analysis->labels.tree = &analysis->tree;
    analysis->labels.by = analysis->options.by;
    analysis->hotspots.labels = &analysis->labels;

    struct collector *collector = UT_NEW(struct collector);
    *collector = (struct collector){
        .sink = {.write = write_event, .flush = flush, .close = close_collector},
        .analysis = analysis,
    };
    ut_rounds_init(&collector->rounds, analysis);
    return &collector->sink;
}
