#include "capture/decoder.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/format_copy.h"
#include "base/hash.h"
#include "model/packed_args.h"

struct ut_site {
    struct ut_name name;
    struct ut_format *format; /* parsed on first use */
    struct ut_schema *schema; /* likewise, for a site that holds one; `name` is then the schema's */
    char group[];             /* and the name, after its NUL */
};

/* A run of records by one thread. Plain scopes reuse `event`, and change only what differs. */
struct run {
    struct ut_decoder *decoder;
    struct ut_known_track *thread; /* NULL where it could not be made */
    uint64_t now_ns;               /* after all of them were made */
    struct ut_event event;
};

enum outcome {
    WRITTEN,
    NO_MEMORY,
    DAMAGED
};

void ut_decoder_init(struct ut_decoder *decoder, const struct ut_region *region,
                     struct ut_stream *stream, struct ut_tick_map *clock)
{
    *decoder = (struct ut_decoder){.region = region, .clock = clock};
    ut_tracks_init(&decoder->tracks, stream, region->header);
}

static enum outcome load_site(struct ut_decoder *decoder, uint32_t id)
{
    struct ut_text group, name;
    if (!ut_region_site(decoder->region, id, &group, &name))
        return DAMAGED;
    /* Real sites do not overlap. */
    size_t size = group.size + 1 + name.size;
    if (decoder->site_memory + size > decoder->region->sites_size)
        return DAMAGED;
    if (!UT_ARRAY_RESERVE(decoder->sites, decoder->site_capacity, (size_t)id + 1))
        return NO_MEMORY;
    struct ut_site *site = calloc(1, sizeof(*site) + size);
    if (!site)
        return NO_MEMORY;

    memcpy(site->group, group.data, group.size);
    site->name.text =
        (struct ut_text){memcpy(site->group + group.size + 1, name.data, name.size), name.size};
    site->name.id = ut_stream_name_id(decoder->tracks.stream, site->name.text);
    decoder->site_memory += size;
    decoder->sites[id] = site;
    return WRITTEN;
}

static inline enum outcome find_site(struct ut_decoder *decoder, uint32_t id, struct ut_site **site)
{
    enum outcome outcome = WRITTEN;
    if (UT_UNLIKELY(id >= decoder->site_capacity || !decoder->sites[id]))
        outcome = load_site(decoder, id);
    if (outcome == WRITTEN)
        *site = decoder->sites[id];
    return outcome;
}

static enum outcome find_schema(struct ut_decoder *decoder, uint32_t id, struct ut_site **found)
{
    enum outcome outcome = find_site(decoder, id, found);
    if (outcome != WRITTEN || UT_LIKELY((*found)->schema))
        return outcome;
    struct ut_site *site = *found;
    if (!(site->schema = ut_schema_parse(site->name.text)))
        return errno == ENOMEM ? NO_MEMORY : DAMAGED;
    site->schema->id = site->name.id;
    site->name = (struct ut_name){site->schema->name,
                                  ut_stream_name_id(decoder->tracks.stream, site->schema->name)};
    return WRITTEN;
}

/* A thread's time never runs backwards, though it moves between cores and the clock is
 * recalibrated. Nor may a damaged stamp carry it, and with it a flight recorder, into the future.
 */
static inline uint64_t thread_time(struct run *run, uint64_t stamp)
{
    uint64_t ns = ut_tick_map_convert(run->decoder->clock, stamp & ~UINT64_C(0xff));
    ns = UT_MIN(ns, run->now_ns);
    return run->thread->last_ns = UT_MAX(ns, run->thread->last_ns);
}

static inline void write_scope(struct run *run, enum ut_event_type type, uint64_t stamp)
{
    run->event.type = type;
    run->event.time_ns = thread_time(run, stamp);
    run->thread->has_events = true;
    ut_stream_write(run->decoder->tracks.stream, &run->event);
}

/* Where memory runs out, the format itself names the scope. */
static enum outcome format_name(struct run *run, struct ut_site *site, struct ut_text body)
{
    if (!site->format && !(site->format = ut_format_parse(site->name.text)))
        return WRITTEN;
    union ut_format_value values[UT_FORMAT_MAX_ARGS];
    if (!ut_format_load_args(site->format, body, values))
        return DAMAGED;

    struct ut_bytes *text = &run->decoder->formatted;
    ut_bytes_clear(text);
    ut_format_apply(site->format, values, text);
    if (!text->failed) {
        run->event.name = (struct ut_name){{text->data, UT_MIN(text->size, U_TRACE_MAX_NAME)}, 0};
        run->event.format = site->name;
    }
    return WRITTEN;
}

static inline enum outcome begin_scope(struct run *run, const struct ut_record *record,
                                       bool formatted)
{
    struct ut_site *site = NULL;
    enum outcome outcome = find_site(run->decoder, record->subject, &site);
    if (outcome == DAMAGED)
        return DAMAGED;

    /* Its END will come, so a scope whose name there is no memory for must still begin. */
    run->event.name = site ? site->name : (struct ut_name){UT_TEXT("(out of memory)"), 0};
    run->event.group = site ? site->group : NULL;
    run->event.format = (struct ut_name){0};
    if (formatted && site &&
        format_name(run, site, (struct ut_text){(const char *)(record + 1), record->size}) ==
            DAMAGED)
        return DAMAGED;
    write_scope(run, UT_EVENT_BEGIN, record->stamp);
    return WRITTEN;
}

static enum outcome begin_typed_scope(struct run *run, const struct ut_record *record,
                                      bool formatted)
{
    struct ut_site *site;
    enum outcome outcome = find_schema(run->decoder, record->subject, &site);
    if (outcome == DAMAGED)
        return DAMAGED;
    struct ut_event *event = &run->event;
    event->format = (struct ut_name){0};
    event->name = outcome == WRITTEN ? site->name : (struct ut_name){UT_TEXT("(out of memory)"), 0};
    event->group = outcome == WRITTEN ? site->group : NULL;
    if (outcome == WRITTEN) {
        const struct ut_schema *schema = site->schema;
        struct ut_text body = {(const char *)(record + 1), record->size};
        if (!ut_unpack_args(&body, schema, run->decoder->loaded.args, schema->arg_count))
            return DAMAGED;
        size_t padding = body.size % 8;
        if (formatted &&
            format_name(run, site, (struct ut_text){body.data + padding, body.size - padding}) ==
                DAMAGED)
            return DAMAGED;
        event->args = run->decoder->loaded.args;
        event->arg_count = schema->arg_count;
        event->role = schema->role;
        event->schema = schema;
    }
    write_scope(run, UT_EVENT_BEGIN, record->stamp);
    event->arg_count = 0;
    event->role = U_TRACE_ROLE_NONE;
    event->schema = NULL;
    return WRITTEN;
}

static enum outcome write_loaded(struct run *run, uint64_t stamp)
{
    struct ut_tracks *tracks = &run->decoder->tracks;
    struct ut_event *event = &run->decoder->loaded.event;
    const struct ut_track *described = event->track;
    if (described->kind == UT_TRACK_PROCESS)
        return DAMAGED;
    bool on_thread = described->kind == UT_TRACK_THREAD;
    struct ut_known_track *known = on_thread ? run->thread : ut_tracks_other(tracks, described);
    if (!known)
        return NO_MEMORY;

    if (event->type == UT_EVENT_TRACK_END) {
        ut_tracks_end(tracks, known);
    } else if (event->type == UT_EVENT_TRACK_RENAMED) {
        ut_tracks_rename(tracks, known, described->name);
    } else {
        if (on_thread || event->time_ns == UT_NOW)
            event->time_ns = thread_time(run, stamp);
        if (event->flow_id)
            event->flow_id = ut_hash_number(event->flow_id ^ tracks->process.uuid);
        if (event->submission_id)
            event->submission_id += run->decoder->submission_offset;
        event->track = &known->track;
        known->has_events = true;
        ut_stream_write(tracks->stream, event);
    }
    return WRITTEN;
}

static enum outcome take_event(struct run *run, const struct ut_record *record, bool is_last)
{
    struct ut_text bytes = {(const char *)(record + 1), record->size};
    struct ut_bytes *parts = &run->thread->parts;
    if (record->subject || !is_last) {
        if (record->subject == 0)
            ut_bytes_clear(parts);
        /* The earlier parts went unread or there was no memory for them. */
        if (record->subject != parts->size || record->subject > UT_MAX_EVENT_SIZE)
            return is_last ? NO_MEMORY : WRITTEN;
        ut_bytes_append(parts, bytes.data, bytes.size);
        if (!is_last || parts->failed)
            return is_last ? NO_MEMORY : WRITTEN;
        bytes = ut_bytes_text(parts);
    }

    struct ut_site *site = NULL;
    uint32_t site_id = ut_event_record_site(bytes);
    enum outcome outcome = site_id ? find_schema(run->decoder, site_id, &site) : WRITTEN;
    if (outcome != WRITTEN)
        return outcome;
    struct ut_loaded_event *loaded = &run->decoder->loaded;
    if (!ut_event_record_load(bytes, site ? site->schema : NULL, loaded))
        return DAMAGED;
    if (site && loaded->event.name.text.data == site->name.text.data)
        loaded->event.name = site->name;
    return write_loaded(run, record->stamp);
}

static void enter_thread(struct run *run, const struct ut_writer_record *writer)
{
    run->thread = writer->id ? ut_tracks_thread(&run->decoder->tracks, writer) : NULL;
    if (run->thread) {
        run->thread->active = true;
        run->event.track = &run->thread->track;
    }
}

static enum outcome take_writer(struct run *run, const struct ut_record *record,
                                struct ut_writer_record *writer)
{
    if (record->size != sizeof(*writer))
        return DAMAGED;
    memcpy(writer, record + 1, sizeof(*writer));
    enter_thread(run, writer);
    if ((uint8_t)record->stamp == UT_RECORD_WRITER_EXIT && run->thread) {
        struct ut_tracks *tracks = &run->decoder->tracks;
        ut_tracks_rename(
            tracks, run->thread,
            (struct ut_text){writer->name, strnlen(writer->name, sizeof(writer->name))});
        ut_tracks_end(tracks, run->thread);
        run->thread = NULL;
        writer->id = 0;
    }
    return WRITTEN;
}

static inline enum outcome take_record(struct run *run, const struct ut_record *record,
                                       struct ut_writer_record *writer)
{
    uint8_t type = (uint8_t)record->stamp;
    if (UT_LIKELY(type == UT_RECORD_BEGIN || type == UT_RECORD_FORMATTED))
        return run->thread ? begin_scope(run, record, type == UT_RECORD_FORMATTED) : NO_MEMORY;
    if (type == UT_RECORD_TYPED || type == UT_RECORD_TYPED_FORMATTED)
        return run->thread ? begin_typed_scope(run, record, type != UT_RECORD_TYPED) : NO_MEMORY;
    if (type == UT_RECORD_EVENT)
        return run->thread ? take_event(run, record, true) : NO_MEMORY;
    if (type == UT_RECORD_EVENT_PART)
        return run->thread ? take_event(run, record, false) : WRITTEN;
    if (type == UT_RECORD_WRITER || type == UT_RECORD_WRITER_EXIT)
        return take_writer(run, record, writer);
    return DAMAGED;
}

bool ut_decoder_run(struct ut_decoder *decoder, struct ut_text records,
                    struct ut_writer_record *writer)
{
    struct run run = {.decoder = decoder,
                      .now_ns = ut_boot_ns(),
                      .event = {.frame = UT_NO_FRAME, .depth = UT_NO_DEPTH}};
    enter_thread(&run, writer);

    for (const char *at = records.data, *end = at + records.size; at < end;) {
        const struct ut_record *record = (const struct ut_record *)(const void *)at;
        uint64_t stamp = *(const uint64_t *)(const void *)at;
        if ((uint8_t)stamp == UT_RECORD_END) {
            if (run.thread)
                write_scope(&run, UT_EVENT_END, stamp);
            at += sizeof(stamp);
            continue;
        }

        size_t left = (size_t)(end - at);
        if (left < sizeof(*record) || record->size > left - sizeof(*record) || record->size % 8)
            return false;
        enum outcome outcome = take_record(&run, record, writer);
        if (outcome == DAMAGED)
            return false;
        decoder->lost += outcome == NO_MEMORY;
        at += sizeof(*record) + record->size;
    }
    return true;
}

void ut_decoder_fini(struct ut_decoder *decoder)
{
    ut_tracks_fini(&decoder->tracks);
    for (size_t id = 0; id < decoder->site_capacity; id++) {
        if (decoder->sites[id]) {
            free(decoder->sites[id]->format);
            ut_schema_destroy(decoder->sites[id]->schema);
        }
        free(decoder->sites[id]);
    }
    free(decoder->sites);
    ut_bytes_fini(&decoder->formatted);
}
