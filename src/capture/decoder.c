#include "capture/decoder.h"

#include "base/clock.h"
#include "base/hash.h"

/* The state while a run of records is decoded. */
struct run {
    struct ut_decoder *decoder;
    const struct ut_thread_record *writer;
    struct ut_known_track *thread; /* the writer's; NULL where it could not be made */
    uint64_t now_ns;               /* after all of the records were written */
    struct ut_event event;         /* reused for scopes, which change only what differs */
};

static struct run start_run(struct ut_decoder *decoder)
{
    return (struct run){.decoder = decoder,
                        .now_ns = ut_boot_ns(),
                        .event = {.frame = UT_NO_FRAME, .depth = UT_NO_DEPTH}};
}

void ut_decoder_init(struct ut_decoder *decoder, const struct ut_region *region,
                     struct ut_stream *stream, struct ut_tick_map *clock)
{
    *decoder = (struct ut_decoder){.clock = clock,
                                   .descriptions.sites = {.region = region, .stream = stream},
                                   .scopes.tracks = &decoder->tracks};
    ut_tracks_init(&decoder->tracks, stream, region->header);
}

/* A damaged stamp must not move time into the future: `record --last` would then discard everything
 * else as too old. */
static inline uint64_t time_of(const struct run *run, uint64_t stamp)
{
    const uint64_t ns = ut_tick_map_convert(run->decoder->clock, stamp & ~UINT64_C(0xff));
    return UT_MIN(ns, run->now_ns);
}

/* A track's time never runs backwards, though threads move between cores and the conversion is
 * adjusted. */
static inline uint64_t time_on(const struct run *run, struct ut_known_track *track, uint64_t stamp)
{
    const uint64_t ns = time_of(run, stamp);
    return track->last_ns = UT_MAX(ns, track->last_ns);
}

static struct ut_text body_of(const struct ut_record *record)
{
    return (struct ut_text){(const char *)(record + 1), record->size};
}

/* Loads an event, and makes its ids unique in the trace. */
static enum ut_outcome load_event(struct ut_decoder *decoder, struct ut_text bytes)
{
    const enum ut_outcome outcome = ut_description_read_event(&decoder->descriptions, bytes);
    struct ut_event *event = &decoder->descriptions.loaded.event;
    if (outcome == UT_DECODED && event->flow_id)
        event->flow_id = ut_hash_number(event->flow_id ^ decoder->tracks.process.uuid);
    if (outcome == UT_DECODED && event->submission_id)
        event->submission_id += decoder->submission_offset;
    return outcome;
}

/* Points `*event` at the BEGIN or ARGS, as `type` says, that `record` describes. */
static enum ut_outcome read_description(struct run *run, const struct ut_record *record,
                                        enum ut_event_type type, struct ut_event **event)
{
    struct ut_description_reader *descriptions = &run->decoder->descriptions;
    if ((uint8_t)record->stamp != UT_RECORD_EVENT) {
        *event = &run->event;
        run->event.type = UT_EVENT_BEGIN;
        return type == UT_EVENT_BEGIN ? ut_description_read_scope(descriptions, record, *event)
                                      : UT_DAMAGED;
    }
    *event = &descriptions->loaded.event;
    const enum ut_outcome outcome = load_event(run->decoder, body_of(record));
    return outcome == UT_DECODED && (*event)->type != type ? UT_DAMAGED : outcome;
}

static enum ut_outcome begin_scope(struct run *run, struct ut_known_track *track,
                                   const struct ut_stack_entry *scope, struct ut_event *event)
{
    event->time_ns = scope->begin_ns;
    return ut_scopes_begin(&run->decoder->scopes, track, scope, event) ? UT_DECODED : UT_DROPPED;
}

static enum ut_outcome begin_v0_1_scope(struct run *run, struct ut_event *event, uint64_t stamp)
{
    const struct ut_stack_entry scope = {.kind = UT_SCOPE_V0_1,
                                         .begin_ns = time_on(run, run->thread, stamp)};
    return begin_scope(run, run->thread, &scope, event);
}

/* Scopes */

static inline bool is_in_coroutine(const struct ut_open_record *open)
{
    return open->distance >= UT_MAX_FRAME_SIZE;
}

static inline bool is_on_thread(const struct run *run, uint64_t address)
{
    const struct ut_thread_record *writer = run->writer;
    return !run->thread->fiber.id &&
           (address - writer->stack_start < writer->stack_size || !writer->stack_size);
}

static inline bool opens_on_thread(const struct run *run, const struct ut_open_record *open)
{
    return open->distance == UT_NEVER_SUSPENDS ||
           (!is_in_coroutine(open) && is_on_thread(run, open->stack_pointer + open->distance));
}

/* Decodes an OPEN, OPEN_EXPLICIT or ADD_ARGS, whose track is known. */
static inline enum ut_outcome decode_open(struct run *run, struct ut_known_track *track,
                                          const struct ut_open_record *open)
{
    const uint8_t type = (uint8_t)open->stamp;
    const struct ut_record *description = (const struct ut_record *)(open + 1);
    struct ut_event *event = &run->event;
    if (UT_LIKELY(open->site)) {
        struct ut_site *site = NULL;
        if (ut_sites_find(&run->decoder->descriptions.sites, open->site, &site) == UT_DAMAGED)
            return UT_DAMAGED;
        ut_description_read_site(site, event);
        event->type = UT_EVENT_BEGIN;
    } else {
        const enum ut_outcome outcome = read_description(
            run, description, type == UT_RECORD_ADD_ARGS ? UT_EVENT_ARGS : UT_EVENT_BEGIN, &event);
        if (outcome != UT_DECODED)
            return outcome;
    }
    if (UT_UNLIKELY(event->type == UT_EVENT_ARGS)) {
        event->time_ns = time_on(run, track, open->stamp);
        ut_scopes_add_args(&run->decoder->scopes, track, open->stack_pointer, event);
        return UT_DECODED;
    }

    const bool is_on_stack = !is_in_coroutine(open);
    const struct ut_stack_entry scope = {
        .begin_ns = time_on(run, track, open->stamp),
        .kind = type == UT_RECORD_OPEN ? UT_SCOPE_BLOCK : UT_SCOPE_EXPLICIT,
        .token = type == UT_RECORD_OPEN ? ut_open_record_token(open) : 0,
        .stack_pointer = is_on_stack ? open->stack_pointer : 0,
        .variable = is_on_stack && open->distance > UT_NEVER_SUSPENDS
                        ? open->stack_pointer + open->distance
                        : 0,
        .site = open->site ? open->site : description->subject,
    };
    return begin_scope(run, track, &scope, event);
}

/* `track` is NULL where the END is on a stack that has no open scope. */
static void decode_explicit_close(struct run *run, struct ut_known_track *track,
                                  const struct ut_close_record *close)
{
    const uint64_t stack_pointer = close->subject & ~(uint64_t)UT_EXPECTS_BEGIN;
    const size_t index =
        track ? ut_scope_stack_find_explicit(&track->scopes, stack_pointer) : UT_SCOPE_NOT_FOUND;
    struct ut_tracks *tracks = &run->decoder->tracks;
    /* A dropped BEGIN or fiber switch would give this END to the wrong scope of a fiber. */
    if (track && track != run->thread && index < track->scopes.count &&
        track->scopes.scopes[index].begin_ns < run->decoder->last_drop_ns)
        ut_scopes_abandon(&run->decoder->scopes, track, index, time_on(run, track, close->stamp));
    else if (index != UT_SCOPE_NOT_FOUND)
        ut_scopes_end(&run->decoder->scopes, track, index, time_on(run, track, close->stamp));
    else if (close->subject & UT_EXPECTS_BEGIN)
        ut_stream_write(tracks->stream, &(struct ut_event){.type = UT_EVENT_UNMATCHED,
                                                           .track = &tracks->process,
                                                           .time_ns = time_of(run, close->stamp),
                                                           .count = 1});
}

static enum ut_outcome defer(struct run *run, struct ut_text record)
{
    return ut_deferred_add(&run->decoder->deferred, run->thread->fiber, record) ? UT_DECODED
                                                                                : UT_DROPPED;
}

static inline enum ut_outcome decode_close(struct run *run, const struct ut_close_record *close)
{
    struct ut_known_track *thread = run->thread;
    struct ut_scope_stack *stack = &thread->scopes;
    const size_t index = ut_scope_stack_find_block(stack, close->subject);
    if (index == UT_SCOPE_NOT_FOUND)
        return defer(run, (struct ut_text){(const char *)close, sizeof(*close)});
    ut_scopes_end(&run->decoder->scopes, thread, index, time_on(run, thread, close->stamp));
    return UT_DECODED;
}

/* A CLOSE without a scope is ignored: the scope was already counted as abandoned, or began before
 * this reader or before a fork. */
static void decode_deferred(void *context, struct ut_fiber fiber, struct ut_text record)
{
    struct run *run = context;
    struct ut_decoder *decoder = run->decoder;
    struct ut_fibers *fibers = &decoder->scopes.fibers;
    const struct ut_open_record *open = (const void *)record.data;
    const struct ut_close_record *close = (const void *)record.data;
    const uint8_t type = (uint8_t)close->stamp;
    struct ut_known_track *track;
    if (type == UT_RECORD_CLOSE) {
        if ((track = ut_map_get(&fibers->by_token, close->subject)))
            ut_scopes_end(&decoder->scopes, track,
                          ut_scope_stack_find_block(&track->scopes, close->subject),
                          time_on(run, track, close->stamp));
    } else if (type == UT_RECORD_CLOSE_EXPLICIT) {
        decode_explicit_close(run, ut_fibers_find(fibers, fiber, close->subject), close);
    } else if (type == UT_RECORD_ADD_ARGS) {
        if ((track = ut_fibers_find(fibers, fiber, open->stack_pointer)))
            decode_open(run, track, open);
    } else {
        track = ut_fibers_track_for_begin(fibers, &decoder->tracks, fiber,
                                          is_in_coroutine(open) ? 0 : open->stack_pointer);
        decoder->lost += !track || decode_open(run, track, open) != UT_DECODED;
    }
}

size_t ut_decoder_end_pass(struct ut_decoder *decoder, uint64_t pass_start)
{
    const uint64_t dropped = atomic_load(&decoder->descriptions.sites.region->header->dropped);
    struct run run = start_run(decoder);
    if (dropped != decoder->drops_seen)
        decoder->last_drop_ns = run.now_ns;
    decoder->drops_seen = dropped;
    return ut_deferred_take(&decoder->deferred, pass_start, decode_deferred, &run);
}

/* Other records */

static enum ut_outcome write_loaded(struct run *run, uint64_t stamp)
{
    struct ut_tracks *tracks = &run->decoder->tracks;
    struct ut_event *event = &run->decoder->descriptions.loaded.event;
    const struct ut_track *described = event->track;
    if (described->kind == UT_TRACK_PROCESS || event->type == UT_EVENT_ARGS)
        return UT_DAMAGED;
    const bool on_thread = described->kind == UT_TRACK_THREAD;
    if (on_thread && event->type == UT_EVENT_BEGIN)
        return begin_v0_1_scope(run, event, stamp);
    if (described->kind == UT_TRACK_NAMED) {
        if (event->time_ns == UT_NOW)
            event->time_ns = time_on(run, run->thread, stamp);
        return ut_tracks_write_edge(tracks, event) ? UT_DECODED : UT_DROPPED;
    }
    struct ut_known_track *known = on_thread ? run->thread : ut_tracks_other(tracks, described);
    if (!known)
        return UT_DROPPED;

    if (event->type == UT_EVENT_TRACK_END) {
        ut_tracks_end(tracks, known);
    } else if (event->type == UT_EVENT_TRACK_RENAMED) {
        ut_tracks_rename(tracks, known, described->name);
    } else {
        if (on_thread || event->time_ns == UT_NOW)
            event->time_ns = time_on(run, run->thread, stamp);
        ut_tracks_write(tracks, known, event);
    }
    return UT_DECODED;
}

static enum ut_outcome decode_event(struct run *run, const struct ut_record *record, bool is_last)
{
    struct ut_text bytes = body_of(record);
    struct ut_bytes *parts = &run->thread->parts;
    if (record->subject || !is_last) {
        if (record->subject == 0)
            ut_bytes_clear(parts);
        /* The earlier parts went unread or there was no memory for them. */
        if (record->subject != parts->size || record->subject > UT_MAX_EVENT_SIZE)
            return is_last ? UT_DROPPED : UT_DECODED;
        ut_bytes_append(parts, bytes.data, bytes.size);
        if (!is_last || parts->failed)
            return is_last ? UT_DROPPED : UT_DECODED;
        bytes = ut_bytes_text(parts);
    }
    const enum ut_outcome outcome = load_event(run->decoder, bytes);
    return outcome == UT_DECODED ? write_loaded(run, record->stamp) : outcome;
}

static enum ut_outcome decode_fiber(struct run *run, const struct ut_record *record)
{
    const struct ut_fiber_record *fiber = (const struct ut_fiber_record *)(record + 1);
    if (record->subject > sizeof(fiber->name) ||
        record->size < sizeof(fiber->fiber) + record->subject)
        return UT_DAMAGED;
    const struct ut_text name = {fiber->name, record->subject};
    run->thread->fiber = (struct ut_fiber){
        fiber->fiber, name.size ? ut_stream_name_id(run->decoder->tracks.stream, name) : 0};
    return UT_DECODED;
}

static void enter_thread(struct run *run, const struct ut_thread_record *writer)
{
    run->writer = writer;
    run->thread = writer->id ? ut_tracks_thread(&run->decoder->tracks, writer) : NULL;
    if (run->thread)
        run->thread->active = true;
}

static enum ut_outcome decode_thread(struct run *run, const struct ut_record *record,
                                     struct ut_thread_record *writer)
{
    if (record->size != sizeof(*writer) &&
        record->size != offsetof(struct ut_thread_record, stack_start))
        return UT_DAMAGED;
    *writer = (struct ut_thread_record){0};
    memcpy(writer, record + 1, record->size);
    enter_thread(run, writer);
    if ((uint8_t)record->stamp == UT_RECORD_THREAD_EXIT && run->thread) {
        struct ut_tracks *tracks = &run->decoder->tracks;
        ut_scopes_abandon(&run->decoder->scopes, run->thread, 0,
                          time_on(run, run->thread, record->stamp));
        ut_tracks_rename(
            tracks, run->thread,
            (struct ut_text){writer->name, strnlen(writer->name, sizeof(writer->name))});
        ut_tracks_end(tracks, run->thread);
        run->thread = NULL;
        writer->id = 0;
    }
    return UT_DECODED;
}

/* The size of the record that `rest` starts with, including the description after an OPEN. 0 where
 * it does not fit. */
static inline size_t record_size(struct ut_text rest)
{
    const uint8_t type = (uint8_t)rest.data[0];
    size_t size = 0;
    if (type == UT_RECORD_CLOSE || type == UT_RECORD_CLOSE_EXPLICIT)
        return rest.size >= sizeof(struct ut_close_record) ? sizeof(struct ut_close_record) : 0;
    if (type == UT_RECORD_OPEN || type == UT_RECORD_OPEN_EXPLICIT || type == UT_RECORD_ADD_ARGS) {
        size = sizeof(struct ut_open_record);
        if (rest.size < size)
            return 0;
        if (((const struct ut_open_record *)(const void *)rest.data)->site)
            return type == UT_RECORD_OPEN ? size : 0;
    } else if (type == UT_RECORD_END) {
        return sizeof(uint64_t);
    }
    const struct ut_record *record = (const void *)(rest.data + size);
    size += sizeof(*record);
    return rest.size >= size && record->size <= rest.size - size && record->size % 8 == 0
               ? size + record->size
               : 0;
}

/* A record of a known thread. */
static inline enum ut_outcome decode_record(struct run *run, struct ut_text bytes)
{
    const void *record = bytes.data;
    struct ut_known_track *thread = run->thread;
    const uint8_t type = (uint8_t)bytes.data[0];
    if (type == UT_RECORD_CLOSE)
        return decode_close(run, record);
    if (type == UT_RECORD_OPEN || type == UT_RECORD_OPEN_EXPLICIT || type == UT_RECORD_ADD_ARGS)
        return opens_on_thread(run, record) ? decode_open(run, thread, record) : defer(run, bytes);
    if (type == UT_RECORD_EVENT || type == UT_RECORD_EVENT_PART)
        return decode_event(run, record, type == UT_RECORD_EVENT);
    if (type == UT_RECORD_FIBER)
        return decode_fiber(run, record);

    const uint64_t stamp = *(const uint64_t *)record;
    if (type == UT_RECORD_CLOSE_EXPLICIT) {
        if (!is_on_thread(run, ((const struct ut_close_record *)record)->subject))
            return defer(run, bytes);
        decode_explicit_close(run, thread, record);
        return UT_DECODED;
    }
    if (type == UT_RECORD_END) {
        ut_scopes_end(&run->decoder->scopes, thread, ut_scope_stack_find_v0_1(&thread->scopes),
                      time_on(run, thread, stamp));
        return UT_DECODED;
    }
    struct ut_event *event;
    const enum ut_outcome outcome = read_description(run, record, UT_EVENT_BEGIN, &event);
    return outcome == UT_DECODED ? begin_v0_1_scope(run, event, stamp) : outcome;
}

/* Whether one of the program's events goes missing if a record of this type is skipped. */
static bool counts_as_event(uint8_t type)
{
    return type != UT_RECORD_END && type != UT_RECORD_CLOSE && type != UT_RECORD_CLOSE_EXPLICIT &&
           type != UT_RECORD_EVENT_PART && type != UT_RECORD_FIBER;
}

/* The usual OPEN: a plain name that is known, on the thread's own stack, inside a scope that is
 * still there. Returns its name, or NULL, having done nothing, for any other. */
static inline const struct ut_name *open_plain_scope(struct run *run,
                                                     const struct ut_open_record *open)
{
    const struct ut_sites *sites = &run->decoder->descriptions.sites;
    struct ut_scope_stack *stack = &run->thread->scopes;
    const uint64_t variable = open->stack_pointer + open->distance;
    const struct ut_site *site = open->site < sites->capacity ? sites->by_id[open->site] : NULL;
    if (!site || open->distance <= UT_NEVER_SUSPENDS || is_in_coroutine(open) ||
        !is_on_thread(run, variable) || !ut_scope_stack_has_room(stack))
        return NULL;
    struct ut_stack_entry *entry = &stack->scopes[stack->count];
    *entry = (struct ut_stack_entry){.token = ut_open_record_token(open),
                                     .stack_pointer = open->stack_pointer,
                                     .variable = variable,
                                     .site = open->site,
                                     .kind = UT_SCOPE_BLOCK};
    const bool is_deeper = stack->count == 0 || entry[-1].stack_pointer > entry->stack_pointer;
    if (!is_deeper && ut_scope_stack_count_live(stack, entry) != stack->count)
        return NULL;
    stack->count++;
    return &site->name;
}

/* The usual CLOSE: that of the thread's innermost scope. */
static inline bool close_innermost_scope(struct run *run, const struct ut_close_record *close)
{
    struct ut_scope_stack *stack = &run->thread->scopes;
    const struct ut_stack_entry *top = ut_scope_stack_top(stack);
    if (top->token != close->subject || !top->token || top->ends_to_ignore || stack->dropped_v0_1)
        return false;
    stack->count--;
    return true;
}

static void write_plain_edges(struct run *run, const struct ut_plain_edge *edges, size_t count)
{
    struct ut_sink *sink = run->decoder->tracks.stream->sink;
    struct ut_event *event = &run->event;
    event->track = &run->thread->track;
    for (size_t i = 0; i < count; i++) {
        /* For an edge or two, setting up the faster way costs more than it saves. */
        if (count - i > 2 && sink->write_plain_edges &&
            (i += sink->write_plain_edges(sink, event->track, edges + i, count - i)) == count)
            return;
        event->type = edges[i].name ? UT_EVENT_BEGIN : UT_EVENT_END;
        event->time_ns = edges[i].time_ns;
        if (edges[i].name)
            ut_description_read_site(UT_CONTAINER_OF(edges[i].name, struct ut_site, name), event);
        sink->write(sink, event);
    }
}

/* Most records are plain scopes that nest properly, and the rate at which one reader can take them
 * is a budget. This loop does for them what decode_record() would, and stops at anything else. */
static __attribute__((noinline)) struct ut_text decode_usual_records(struct run *run,
                                                                     struct ut_text records)
{
    struct ut_plain_edge edges[256];
    size_t count = 0;
    const char *at = records.data, *end = at + records.size;
    while (end - at > (ptrdiff_t)sizeof(struct ut_open_record)) {
        const uint64_t stamp = *(const uint64_t *)(const void *)at;
        const struct ut_name *name = NULL;
        if ((uint8_t)stamp == UT_RECORD_OPEN && (name = open_plain_scope(run, (const void *)at)))
            at += sizeof(struct ut_open_record);
        else if ((uint8_t)stamp == UT_RECORD_CLOSE && close_innermost_scope(run, (const void *)at))
            at += sizeof(struct ut_close_record);
        else
            break;
        edges[count++] = (struct ut_plain_edge){time_on(run, run->thread, stamp), name};
        if (count == UT_COUNT(edges)) {
            write_plain_edges(run, edges, count);
            count = 0;
        }
    }
    write_plain_edges(run, edges, count);
    return (struct ut_text){at, (size_t)(end - at)};
}

bool ut_decoder_run(struct ut_decoder *decoder, struct ut_text records,
                    struct ut_thread_record *writer)
{
    struct run run = start_run(decoder);
    enter_thread(&run, writer);
    while (records.size) {
        /* It always leaves the last record. */
        if (run.thread && run.thread->has_events)
            records = decode_usual_records(&run, records);
        const struct ut_text record = {records.data, record_size(records)};
        const uint8_t type = (uint8_t)record.data[0];
        enum ut_outcome outcome;
        if (UT_UNLIKELY(record.size == 0))
            return false;
        if (UT_UNLIKELY(type == UT_RECORD_THREAD || type == UT_RECORD_THREAD_EXIT))
            outcome = decode_thread(&run, (const void *)record.data, writer);
        else if (UT_UNLIKELY(!run.thread))
            outcome = counts_as_event(type) ? UT_DROPPED : UT_DECODED;
        else
            outcome = decode_record(&run, record);
        if (UT_UNLIKELY(outcome != UT_DECODED)) {
            if (outcome == UT_DAMAGED)
                return false;
            decoder->lost++;
        }
        records = (struct ut_text){records.data + record.size, records.size - record.size};
    }
    return true;
}

void ut_decoder_fini(struct ut_decoder *decoder)
{
    while (decoder->deferred.count)
        ut_decoder_end_pass(decoder, decoder->deferred.records[0].ticks);
    ut_deferred_fini(&decoder->deferred);
    ut_scopes_fini(&decoder->scopes);
    ut_tracks_fini(&decoder->tracks);
    ut_description_reader_fini(&decoder->descriptions);
}
