#include "capture/event_record.h"

#include <assert.h>

#include "base/macros.h"
#include "model/packed_args.h"

/* Packed texts follow: the track's name, the event's name, its format, and its group with the NUL.
 * The packed arguments come last. */
struct stored_event {
    uint8_t type, track_kind : 4, track_level : 4, clock_estimated : 1, track_notes : 7, role;
    uint32_t arg_count; /* or HAS_SITE and the site, whose schema has the count */
    uint32_t depth, frame;
    uint64_t track_uuid, time_ns, flow_id, submission_id;
    uint64_t amount; /* the duration, count or value: no type has two */
};
static_assert(sizeof(struct stored_event) == 56, "one layout for all programs");

enum {
    FIXED_TEXTS = 4
};

#define HAS_SITE (UINT32_C(1) << 31)

#define BIT(type) (1u << UT_EVENT_##type)

static const unsigned types_of_track[] = {
    [UT_TRACK_THREAD] = BIT(BEGIN) | BIT(ARGS) | BIT(INSTANT) | BIT(FRAME),
    [UT_TRACK_NAMED] = BIT(BEGIN) | BIT(ARGS) | BIT(END),
    [UT_TRACK_COUNTER] = BIT(COUNTER),
    [UT_TRACK_QUEUE] = BIT(RANGE) | BIT(INSTANT) | BIT(FRAME) | BIT(HANG) | BIT(LOSS) |
                       BIT(UNMATCHED) | BIT(TRACK_RENAMED) | BIT(TRACK_END),
    [UT_TRACK_PROCESS] = BIT(LOSS) | BIT(UNMATCHED),
};

/* The fields that a type does not use may hold anything, so they must not be read. */
static bool is_one_of(const struct ut_event *event, unsigned types)
{
    return 1u << event->type & types;
}

static bool has_role(const struct ut_event *event)
{
    return is_one_of(event, BIT(BEGIN) | BIT(INSTANT) | BIT(RANGE));
}

static uint32_t arg_count_of(const struct ut_event *event)
{
    bool has_args = has_role(event) || is_one_of(event, BIT(HANG) | BIT(ARGS));
    return has_args ? UT_MIN(event->arg_count, UT_MAX_EVENT_ARGS) : 0;
}

static inline void fixed_texts_of(const struct ut_event *event, const struct ut_schema *schema,
                                  struct ut_text texts[FIXED_TEXTS])
{
    bool has_name = has_role(event) || is_one_of(event, BIT(HANG) | BIT(UNMATCHED));
    bool is_scope = has_role(event) && event->track->kind != UT_TRACK_QUEUE;
    struct ut_text none = {0};
    texts[0] = event->track->name;
    texts[1] = has_name && !(schema && ut_text_equal(event->name.text, schema->name))
                   ? event->name.text
                   : none;
    texts[2] = is_scope ? event->format.text : none;
    texts[3] =
        is_scope && event->group ? (struct ut_text){event->group, strlen(event->group) + 1} : none;
}

size_t ut_event_record_size(const struct ut_event *event, uint32_t site)
{
    const struct ut_schema *schema = site ? event->schema : NULL;
    struct ut_text texts[FIXED_TEXTS];
    fixed_texts_of(event, schema, texts);
    size_t size = sizeof(struct stored_event);
    for (size_t i = 0; i < FIXED_TEXTS; i++)
        size += sizeof(uint32_t) + texts[i].size;
    return UT_ALIGN(size + ut_packed_args_size(schema, event->args, arg_count_of(event)), 8);
}

void ut_event_record_store(const struct ut_event *event, uint32_t site, char *bytes)
{
    const struct ut_schema *schema = site ? event->schema : NULL;
    bool on_queue = event->track->kind == UT_TRACK_QUEUE;
    struct stored_event stored = {
        .type = (uint8_t)event->type,
        .track_kind = (uint8_t)event->track->kind,
        .track_level = (uint8_t)event->track->level,
        .clock_estimated = event->track->clock_estimated,
        .track_notes = event->track->notes & 0x7f,
        .role = has_role(event) ? (uint8_t)event->role : 0,
        .arg_count = site ? HAS_SITE | site : arg_count_of(event),
        .depth = event->depth,
        .frame = event->frame,
        .track_uuid = event->track->uuid,
        .time_ns = event->time_ns,
        .flow_id = on_queue ? 0 : event->flow_id,
        .submission_id = event->submission_id,
        .amount = event->type == UT_EVENT_RANGE ? event->duration_ns : event->count,
    };
    if (event->type == UT_EVENT_COUNTER)
        memcpy(&stored.amount, &event->value, sizeof(stored.amount));
    memcpy(bytes, &stored, sizeof(stored));

    struct ut_text texts[FIXED_TEXTS];
    fixed_texts_of(event, schema, texts);
    char *at = bytes + sizeof(stored);
    for (size_t i = 0; i < FIXED_TEXTS; i++)
        at = ut_pack_text(at, texts[i]);
    ut_pack_args(at, schema, event->args, arg_count_of(event));
}

uint32_t ut_event_record_site(struct ut_text bytes)
{
    struct stored_event stored;
    bool has_site = ut_unpack(&bytes, &stored, sizeof(stored)) && (stored.arg_count & HAS_SITE);
    return has_site ? stored.arg_count & ~HAS_SITE : 0;
}

static bool load_texts(struct ut_text rest, struct ut_loaded_event *loaded)
{
    struct ut_event *event = &loaded->event;
    struct ut_text group;
    if (!ut_unpack_text(&rest, &loaded->track.name) || !ut_unpack_text(&rest, &event->name.text) ||
        !ut_unpack_text(&rest, &event->format.text) || !ut_unpack_text(&rest, &group))
        return false;
    if (group.size && group.data[group.size - 1] == '\0')
        event->group = group.data;
    if (event->schema && !event->name.text.size)
        event->name.text = event->schema->name;
    return ut_unpack_args(&rest, event->schema, loaded->args, event->arg_count);
}

bool ut_event_record_load(struct ut_text bytes, const struct ut_schema *schema,
                          struct ut_loaded_event *loaded)
{
    struct stored_event stored;
    if (!ut_unpack(&bytes, &stored, sizeof(stored)))
        return false;
    if (schema)
        stored.arg_count = schema->arg_count;
    if (stored.track_kind >= UT_COUNT(types_of_track) || stored.type > UT_EVENT_ARGS ||
        !(types_of_track[stored.track_kind] & 1u << stored.type) ||
        stored.arg_count > UT_MAX_EVENT_ARGS)
        return false;

    loaded->track = (struct ut_track){
        .kind = (enum ut_track_kind)stored.track_kind,
        .level = stored.track_level < UT_LEVEL_COUNT ? stored.track_level : UT_LEVEL_PROGRAM,
        .uuid = stored.track_uuid,
        .clock_estimated = stored.clock_estimated != 0,
        .notes = stored.track_notes,
    };
    loaded->event = (struct ut_event){
        .type = (enum ut_event_type)stored.type,
        .track = &loaded->track,
        .time_ns = stored.time_ns,
        .duration_ns = stored.type == UT_EVENT_RANGE ? stored.amount : 0,
        .flow_id = stored.flow_id,
        .submission_id = stored.submission_id,
        .count = stored.amount,
        .depth = stored.depth,
        .frame = stored.frame,
        .args = loaded->args,
        .arg_count = stored.arg_count,
        .role = ut_checked_role(stored.role),
        .schema = schema,
    };
    memcpy(&loaded->event.value, &stored.amount, sizeof(stored.amount));
    return load_texts(bytes, loaded);
}
