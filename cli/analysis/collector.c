/* Tracks come out of time order, so a span's frame may be marked after it. The stream is cut into
 * rounds, and spans are tallied one round late. */
#include "analysis/collector.h"

#include <stdio.h>

#include "analysis/tally.h"
#include "analysis/threads.h"

#define EVENTS_PER_ROUND (1u << 18)
#define MARK_WEIGHT 8 /* frames take more room than other events, and are kept for longer */
#define MAX_LANES 32768
#define MAX_OPEN_SCOPES (1u << 17)
#define MAX_SCOPE_NAME 200
#define MAX_NAMED_SCOPES 64
#define MAX_LISTED 1000
#define MAX_HANG_TEXT 4096

struct open_name {
    uint32_t label;
    uint32_t offset; /* of its own name in `names`, if that has grown since */
};

struct track {
    struct collector *collector;
    uint32_t lane;
    struct ut_nesting nesting; /* for a queue */
    struct ut_writer *writer;  /* for any other */
    UT_VECTOR(struct open_name) open;
    struct ut_bytes names; /* of the open scopes whose label is not their name */
    size_t skipped;        /* open scopes past the limit */
};

struct collector {
    struct ut_sink sink;
    struct ut_analysis *analysis;
    struct ut_tally tally;
    struct ut_threads threads;
    UT_VECTOR(struct track *) tracks;
    UT_VECTOR(struct ut_span) gpu_spans[2];
    unsigned round;
    size_t round_events, open_scopes;
    uint32_t last_lanes[2]; /* for the CPU and for the GPU */
};

static void tally_scope(struct ut_threads *threads, const struct ut_span *span)
{
    ut_tally_add(&UT_CONTAINER_OF(threads, struct collector, threads)->tally, span);
}

static void keep_gpu_span(struct ut_nesting *nesting, const struct ut_span *span)
{
    const struct track *track = UT_CONTAINER_OF(nesting, struct track, nesting);
    struct collector *collector = track->collector;
    struct ut_span *kept = UT_PUSH(collector->gpu_spans[collector->round % 2]);
    *kept = *span;
    kept->track = track->lane;
}

static void end_round(struct collector *collector)
{
    ut_frames_admit(&collector->analysis->frames, &collector->analysis->worst);
    ut_threads_advance(&collector->threads);
    unsigned older = ++collector->round % 2;
    for (size_t i = 0; i < collector->gpu_spans[older].count; i++)
        ut_tally_add(&collector->tally, &collector->gpu_spans[older].items[i]);
    collector->gpu_spans[older].count = 0;
    ut_tally_end_round(&collector->tally);
    ut_frames_retire_old(&collector->analysis->frames);
    collector->round_events = 0;
}

static void name_lane(struct ut_track_info *lane, const struct ut_track *track)
{
    if (track->name.size)
        snprintf(lane->name, sizeof(lane->name), "%.*s",
                 (int)UT_MIN(track->name.size, sizeof(lane->name)), track->name.data);
}

/* Past the limit, a track shares the last lane of its domain. */
static uint32_t add_lane(struct collector *collector, const struct ut_track *track)
{
    struct ut_analysis *analysis = collector->analysis;
    bool gpu = track->kind == UT_TRACK_QUEUE;
    uint32_t *last = &collector->last_lanes[gpu];
    if (analysis->tracks.count < MAX_LANES || *last == UT_NO_LANE) {
        *last = (uint32_t)analysis->tracks.count;
        struct ut_track_info *lane = UT_PUSH(analysis->tracks);
        *lane = (struct ut_track_info){
            .pid = track->pid,
            .tid = track->kind == UT_TRACK_THREAD ? track->tid : 0,
            .process = ut_frames_process(&analysis->frames, track->process_uuid),
            .gpu = gpu,
        };
        snprintf(lane->name, sizeof(lane->name), "%s", gpu ? "queue" : "thread");
        name_lane(lane, track);
    }
    return *last;
}

static struct track *add_track(struct collector *collector, const struct ut_track *source)
{
    struct track *track = UT_NEW(struct track);
    track->collector = collector;
    track->nesting.tree = &collector->analysis->tree;
    track->nesting.finished = keep_gpu_span;
    if (source->kind == UT_TRACK_QUEUE) {
        track->lane = add_lane(collector, source);
        collector->analysis->clock_estimated |= source->clock_estimated;
    } else {
        uint32_t *lane;
        track->writer = ut_threads_join(&collector->threads, source, &lane);
        if (*lane == UT_NO_LANE)
            *lane = add_lane(collector, source);
        track->lane = *lane;
    }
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
    return UT_LIKELY(track) ? track : add_track(collector, event->track);
}

static struct ut_track_info *lane_of(const struct track *track)
{
    return &track->collector->analysis->tracks.items[track->lane];
}

static uint32_t tag_of(const struct collector *collector, const struct ut_event *event)
{
    struct ut_observer *observer = collector->analysis->options.observer;
    return observer && observer->tag ? observer->tag(observer, event) : 0;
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
    *UT_PUSH(track->open) = (struct open_name){label, (uint32_t)track->names.size};
    collector->open_scopes++;
    if (formatted || label == UT_OTHER_LABEL)
        ut_bytes_append(&track->names, event->name.text.data,
                        UT_MIN(event->name.text.size, MAX_SCOPE_NAME));
    if (event->submission_id)
        lane_of(track)->feeds_gpu = true;
    ut_writer_add(track->writer, label, tag_of(collector, event), event->time_ns);
}

static void end_scope(struct collector *collector, struct track *track, uint64_t time_ns)
{
    if (UT_UNLIKELY(track->skipped)) {
        track->skipped--;
    } else if (UT_UNLIKELY(!track->open.count)) {
        collector->analysis->unmatched++;
    } else {
        track->names.size = track->open.items[--track->open.count].offset;
        collector->open_scopes--;
        ut_writer_add(track->writer, UT_STEP_END, 0, time_ns);
    }
}

static void mark_frame(struct collector *collector, struct track *track,
                       const struct ut_event *event)
{
    struct ut_track_info *lane = lane_of(track);
    uint32_t number = event->frame == UT_NO_FRAME ? (uint32_t)lane->marks : event->frame;
    ut_frames_mark(lane->process, lane->gpu, number, event->time_ns);
    lane->marks++;
    lane->feeds_gpu = true;
    collector->round_events += MARK_WEIGHT - 1;
}

static void note_hang(struct ut_analysis *analysis, uint32_t lane, const struct ut_event *event)
{
    if (analysis->hang_count++ >= MAX_LISTED)
        return;
    struct ut_hang *hang = UT_PUSH(analysis->hangs);
    hang->track = lane;
    ut_bytes_append(&hang->text, event->name.text.data,
                    UT_MIN(event->name.text.size, MAX_HANG_TEXT));
    for (uint32_t i = 0; i < event->arg_count && hang->text.size < MAX_HANG_TEXT; i++) {
        const struct ut_arg *arg = &event->args[i];
        ut_bytes_append(&hang->text, i ? ", " : ": ", 2);
        ut_bytes_append(&hang->text, arg->name.data, UT_MIN(arg->name.size, MAX_HANG_TEXT));
        ut_bytes_append(&hang->text, "=", 1);
        ut_bytes_append(&hang->text, arg->value.data, UT_MIN(arg->value.size, MAX_HANG_TEXT));
    }
}

static struct ut_text open_name(const struct track *track, size_t index)
{
    const struct open_name *open = &track->open.items[index];
    size_t end = index + 1 < track->open.count ? open[1].offset : track->names.size;
    if (end > open->offset)
        return (struct ut_text){track->names.data + open->offset, end - open->offset};
    return ut_label_parts(&track->collector->analysis->labels, open->label).name;
}

static void note_unfinished(struct ut_analysis *analysis, const struct track *track)
{
    size_t count = track->open.count;
    analysis->unfinished_count += count;
    if (!count || analysis->unfinished.count == MAX_LISTED)
        return;
    struct ut_unfinished *unfinished = UT_PUSH(analysis->unfinished);
    unfinished->track = track->lane;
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
    if (track->writer) {
        for (size_t i = 0; i < track->open.count; i++)
            ut_writer_add(track->writer, UT_STEP_ABANDON, 0, UINT64_MAX);
        track->writer->ended = true;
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
    if (event->type == UT_EVENT_FRAME)
        mark_frame(collector, track_of(collector, event), event);
    else if (event->type == UT_EVENT_INSTANT)
        analysis->instants++;
    else if (event->type == UT_EVENT_LOSS)
        analysis->dropped += event->count;
    else if (event->type == UT_EVENT_UNMATCHED)
        analysis->unmatched += event->count;
    else if (event->type == UT_EVENT_HANG)
        note_hang(analysis, track_of(collector, event)->lane, event);
    else if (event->type == UT_EVENT_TRACK_RENAMED && known)
        name_lane(lane_of(known), event->track);
    else if (event->type == UT_EVENT_TRACK_END && known)
        end_track(collector, event->track->index);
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
        ut_nesting_add(&track_of(collector, event)->nesting,
                       ut_label_of(&collector->analysis->labels, &event->name, event),
                       tag_of(collector, event), event);
    else
        write_rare(collector, event);
    if (++collector->round_events >= EVENTS_PER_ROUND)
        end_round(collector);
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
    collector->tally.all_marked = true;
    end_round(collector);
    end_round(collector);
    ut_frames_retire_all(&collector->analysis->frames);
    ut_tally_fini(&collector->tally);

    ut_threads_fini(&collector->threads);
    free(collector->tracks.items);
    free(collector->gpu_spans[0].items);
    free(collector->gpu_spans[1].items);
    free(collector);
    return 0;
}

struct ut_sink *ut_collector_create(struct ut_analysis *analysis)
{
    analysis->labels.tree = &analysis->tree;
    analysis->labels.by = analysis->options.by;
    analysis->frames.observer = analysis->options.observer;
    analysis->frames.first_selected = analysis->options.first_frame;
    analysis->frames.last_selected = analysis->options.last_frame;

    struct collector *collector = UT_NEW(struct collector);
    *collector = (struct collector){
        .sink = {write_event, flush, close_collector},
        .analysis = analysis,
        .threads = {.tree = &analysis->tree, .finished = tally_scope},
        .last_lanes = {UT_NO_LANE, UT_NO_LANE},
    };
    ut_tally_init(&collector->tally, analysis);
    return &collector->sink;
}
