#include "capture/event_record.h"

#include <assert.h>

#include "base/macros.h"

/* Texts follow, each a 32-bit size and its bytes: track, name, format, group with its NUL,
 * arguments. */
struct stored_event {
    uint8_t type, track_kind, clock_estimated, unused;
    uint32_t arg_count, depth, frame;
    uint64_t track_uuid, time_ns, flow_id, submission_id;
    uint64_t amount; /* the duration, count or value: no type has two */
};
static_assert(sizeof(struct stored_event) == 56, "one layout for all programs");

enum {
    FIXED_TEXTS = 4
};

#define BIT(type) (1u << UT_EVENT_##type)

static const unsigned types_of_track[] = {
    [UT_TRACK_THREAD] = BIT(BEGIN) | BIT(INSTANT) | BIT(FRAME),
    [UT_TRACK_NAMED] = BIT(BEGIN) | BIT(END),
    [UT_TRACK_COUNTER] = BIT(COUNTER),
    [UT_TRACK_QUEUE] = BIT(RANGE) | BIT(INSTANT) | BIT(FRAME) | BIT(HANG) | BIT(LOSS) |
                       BIT(UNMATCHED) | BIT(TRACK_RENAMED) | BIT(TRACK_END),
    [UT_TRACK_PROCESS] = BIT(LOSS),
};

/* The fields that a type does not use may hold anything, so they must not be read. */
static bool has_name(const struct ut_event *event)
{
    return 1u << event->type & (BIT(BEGIN) | BIT(INSTANT) | BIT(RANGE) | BIT(HANG));
}

static uint32_t arg_count_of(const struct ut_event *event)
{
    return has_name(event) ? UT_MIN(event->arg_count, UT_MAX_EVENT_ARGS) : 0;
}

static void fixed_texts_of(const struct ut_event *event, struct ut_text texts[FIXED_TEXTS])
{
    bool is_scope = has_name(event) && event->track->kind != UT_TRACK_QUEUE;
    struct ut_text none = {0};
    texts[0] = event->track->name;
    texts[1] = has_name(event) ? event->name.text : none;
    texts[2] = is_scope ? event->format.text : none;
    texts[3] =
        is_scope && event->group ? (struct ut_text){event->group, strlen(event->group) + 1} : none;
}

size_t ut_event_record_size(const struct ut_event *event)
{
    struct ut_text texts[FIXED_TEXTS];
    fixed_texts_of(event, texts);
    size_t size = sizeof(struct stored_event);
    for (size_t i = 0; i < FIXED_TEXTS; i++)
        size += sizeof(uint32_t) + texts[i].size;
    for (uint32_t i = 0; i < arg_count_of(event); i++)
        size += 2 * sizeof(uint32_t) + event->args[i].name.size + event->args[i].value.size;
    return UT_ALIGN(size, 8);
}

static char *store_text(char *at, struct ut_text text)
{
    uint32_t size = (uint32_t)text.size;
    memcpy(at, &size, sizeof(size));
    if (size)
        memcpy(at + sizeof(size), text.data, size);
    return at + sizeof(size) + size;
}

void ut_event_record_store(const struct ut_event *event, char *bytes)
{
    bool on_queue = event->track->kind == UT_TRACK_QUEUE;
    struct stored_event stored = {
        .type = (uint8_t)event->type,
        .track_kind = (uint8_t)event->track->kind,
        .clock_estimated = event->track->clock_estimated,
        .arg_count = arg_count_of(event),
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
    fixed_texts_of(event, texts);
    char *at = bytes + sizeof(stored);
    for (size_t i = 0; i < FIXED_TEXTS; i++)
        at = store_text(at, texts[i]);
    for (uint32_t i = 0; i < stored.arg_count; i++)
        at = store_text(store_text(at, event->args[i].name), event->args[i].value);
}

static bool load_text(struct ut_text *rest, struct ut_text *text)
{
    uint32_t size;
    if (rest->size < sizeof(size))
        return false;
    memcpy(&size, rest->data, sizeof(size));
    if (size > rest->size - sizeof(size))
        return false;
    *text = (struct ut_text){rest->data + sizeof(size), size};
    *rest = (struct ut_text){text->data + size, rest->size - sizeof(size) - size};
    return true;
}

static bool load_texts(struct ut_text rest, struct ut_loaded_event *loaded)
{
    struct ut_event *event = &loaded->event;
    struct ut_text group;
    if (!load_text(&rest, &loaded->track.name) || !load_text(&rest, &event->name.text) ||
        !load_text(&rest, &event->format.text) || !load_text(&rest, &group))
        return false;
    if (group.size && group.data[group.size - 1] == '\0')
        event->group = group.data;
    for (uint32_t i = 0; i < event->arg_count; i++) {
        loaded->args[i] = (struct ut_arg){.type = U_TRACE_VALUE_TEXT};
        if (!load_text(&rest, &loaded->args[i].name) || !load_text(&rest, &loaded->args[i].value))
            return false;
    }
    return true;
}

bool ut_event_record_load(struct ut_text bytes, struct ut_loaded_event *loaded)
{
    struct stored_event stored;
    if (bytes.size < sizeof(stored))
        return false;
    memcpy(&stored, bytes.data, sizeof(stored));
    if (stored.track_kind >= UT_COUNT(types_of_track) || stored.type > UT_EVENT_TRACK_END ||
        !(types_of_track[stored.track_kind] & 1u << stored.type) ||
        stored.arg_count > UT_MAX_EVENT_ARGS)
        return false;

    loaded->track = (struct ut_track){
        .kind = (enum ut_track_kind)stored.track_kind,
        .uuid = stored.track_uuid,
        .clock_estimated = stored.clock_estimated != 0,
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
    };
    memcpy(&loaded->event.value, &stored.amount, sizeof(stored.amount));
    return load_texts((struct ut_text){bytes.data + sizeof(stored), bytes.size - sizeof(stored)},
                      loaded);
}
