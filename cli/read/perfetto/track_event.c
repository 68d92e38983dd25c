/* Track events: CPU scopes, counters, and utrace's marks. */
#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "model/known_roles.h"
#include "read/perfetto/interned.h"
#include "read/perfetto/tracks.h"

struct fields {
    uint64_t type, track_uuid;
    bool has_track;
    struct ut_text category;
};

static void add_arg(struct ut_trace_reader *reader, const struct ut_read_sequence *sequence,
                    struct ut_text name, const struct ut_pb_field *value)
{
    char number[32];
    struct ut_text text = {number, 0};
    int size = 0;
    if (value->number == UT_ANNOTATION_STRING)
        text = value->bytes;
    else if (value->number == UT_ANNOTATION_STRING_IID)
        text = ut_read_entry_text(
            ut_map_get(&sequence->tables[UT_TABLE_ANNOTATION_STRING], value->value));
    else if (value->number == UT_ANNOTATION_BOOL)
        text = value->value ? UT_TEXT("true") : UT_TEXT("false");
    else if (value->number == UT_ANNOTATION_UINT)
        size = snprintf(number, sizeof(number), "%" PRIu64, value->value);
    else if (value->number == UT_ANNOTATION_INT)
        size = snprintf(number, sizeof(number), "%" PRId64, (int64_t)value->value);
    else if (value->number == UT_ANNOTATION_POINTER)
        size = snprintf(number, sizeof(number), "0x%" PRIx64, value->value);
    else if (value->number == UT_ANNOTATION_DOUBLE)
        size = snprintf(number, sizeof(number), "%.15g", ut_pb_double(value));
    else
        return; /* a dictionary, an array or a message */
    text.size += (size_t)size;
    ut_arg_list_add(&reader->args, name, text);
}

static void read_own_key(struct ut_trace_reader *reader, const struct ut_read_sequence *sequence,
                         struct ut_text key, const struct ut_pb_field *value)
{
    struct ut_event *event = &reader->event;
    if (ut_text_equal(key, UT_TEXT(UT_KEY_FORMAT)))
        event->format = ut_read_entry_name(
            reader, ut_map_get(&sequence->tables[UT_TABLE_ANNOTATION_STRING], value->value));
    else if (ut_text_equal(key, UT_TEXT(UT_KEY_SUBMISSION)))
        event->submission_id = value->value;
    else if (ut_text_equal(key, UT_TEXT(UT_KEY_FRAME)))
        event->frame = (uint32_t)value->value;
    else if (ut_text_equal(key, UT_TEXT(UT_KEY_COUNT)))
        event->count = value->value;
}

static void read_annotation(struct ut_trace_reader *reader, const struct ut_read_sequence *sequence,
                            struct ut_text message)
{
    struct ut_text name = {0};
    struct ut_pb_field value = {0};
    struct ut_pb_reader pb = ut_pb_reader_of(message);
    for (struct ut_pb_field field; ut_pb_next(&pb, &field);) {
        if (field.number == UT_ANNOTATION_NAME_IID)
            name = ut_read_entry_text(
                ut_map_get(&sequence->tables[UT_TABLE_ANNOTATION_NAME], field.value));
        else if (field.number == UT_ANNOTATION_NAME)
            name = field.bytes;
        else
            value = field;
    }
    if (!ut_reader_check(reader, &pb))
        return;
    if (sequence->is_ours && value.number != UT_ANNOTATION_STRING)
        read_own_key(reader, sequence, name, &value);
    else if (reader->wants_args || sequence->is_ours) /* a hang is nothing without them */
        add_arg(reader, sequence, name, &value);
}

static inline bool decode(struct ut_trace_reader *reader, const struct ut_read_sequence *sequence,
                          struct ut_text message, struct fields *fields)
{
    struct ut_event *event = &reader->event;
    struct ut_pb_reader pb = ut_pb_reader_of(message);
    for (struct ut_pb_field field; ut_pb_next(&pb, &field);) {
        switch (field.number) {
        case UT_TRACK_EVENT_TYPE:
            fields->type = field.value;
            break;
        case UT_TRACK_EVENT_TRACK_UUID:
            fields->track_uuid = field.value;
            fields->has_track = true;
            break;
        case UT_TRACK_EVENT_CATEGORY:
            fields->category = field.bytes;
            break;
        case UT_TRACK_EVENT_NAME_IID:
            event->name = ut_read_entry_name(
                reader, ut_map_get(&sequence->tables[UT_TABLE_EVENT_NAME], field.value));
            break;
        case UT_TRACK_EVENT_NAME:
            /* utrace spells out only the names that may never come again. */
            event->name = sequence->is_ours ? (struct ut_name){field.bytes, 0}
                                            : ut_name_of(&reader->names, field.bytes);
            break;
        case UT_TRACK_EVENT_ANNOTATION:
            read_annotation(reader, sequence, field.bytes);
            break;
        case UT_TRACK_EVENT_FLOW_ID:
        case UT_TRACK_EVENT_TERMINATING_FLOW_ID:
            event->flow_id = field.value;
            break;
        case UT_TRACK_EVENT_COUNTER_INT:
            event->value = (double)(int64_t)field.value;
            break;
        case UT_TRACK_EVENT_COUNTER_DOUBLE:
            event->value = ut_pb_double(&field);
            break;
        default:
            break;
        }
    }
    return ut_reader_check(reader, &pb);
}

/* `otherwise` is the kind of a track that is no thread's. */
static struct ut_read_track *track_of(struct ut_trace_reader *reader,
                                      struct ut_read_sequence *sequence,
                                      const struct fields *fields, enum ut_track_kind otherwise)
{
    uint64_t uuid = fields->track_uuid;
    if (fields->has_track && (!uuid || uuid != sequence->default_uuid)) {
        return ut_read_track(reader, sequence, uuid,
                             ut_read_is_thread(reader, uuid) ? UT_TRACK_THREAD : otherwise);
    }
    if (UT_UNLIKELY(!sequence->default_track)) {
        uuid = sequence->default_uuid ? sequence->default_uuid : ut_hash_number(sequence->id);
        sequence->default_track = ut_read_track(reader, sequence, uuid, UT_TRACK_THREAD);
    }
    return sequence->default_track;
}

static void emit_on(struct ut_trace_reader *reader, const struct ut_read_track *track,
                    enum ut_event_type type)
{
    if (track)
        ut_reader_emit(reader, &track->track, type);
}

static void read_mark(struct ut_trace_reader *reader, struct ut_read_sequence *sequence,
                      const struct fields *fields)
{
    struct ut_text mark = fields->category;
    bool is_on_process = ut_read_is_loss_track(reader, fields->track_uuid);
    struct ut_read_track *track =
        track_of(reader, sequence, fields, is_on_process ? UT_TRACK_PROCESS : UT_TRACK_QUEUE);
    if (ut_text_equal(mark, UT_TEXT(UT_MARK_FRAME)))
        emit_on(reader, track, UT_EVENT_FRAME);
    else if (ut_text_equal(mark, UT_TEXT(UT_MARK_LOSS)))
        emit_on(reader, track, UT_EVENT_LOSS);
    else if (ut_text_equal(mark, UT_TEXT(UT_MARK_UNMATCHED)))
        emit_on(reader, track, UT_EVENT_UNMATCHED);
    else if (ut_text_equal(mark, UT_TEXT(UT_MARK_HANG)))
        emit_on(reader, track, UT_EVENT_HANG);
    else if (track && ut_text_equal(mark, UT_TEXT(UT_MARK_ESTIMATED_CLOCK)))
        track->track.clock_estimated = true;
}

void ut_read_track_event(struct ut_trace_reader *reader, const struct ut_read_packet *packet,
                         struct ut_text message)
{
    static const enum ut_event_type types[] = {
        [UT_TYPE_BEGIN] = UT_EVENT_BEGIN,
        [UT_TYPE_END] = UT_EVENT_END,
        [UT_TYPE_INSTANT] = UT_EVENT_INSTANT,
    };
    struct ut_read_sequence *sequence = packet->sequence;
    struct fields fields = {0};
    ut_reader_begin_event(reader, packet->time_ns);
    if (!decode(reader, sequence, message, &fields))
        return;

    if (UT_UNLIKELY(fields.category.size && fields.type == UT_TYPE_INSTANT && sequence->is_ours)) {
        read_mark(reader, sequence, &fields);
    } else if (fields.type >= UT_TYPE_BEGIN && fields.type <= UT_TYPE_INSTANT) {
        reader->event.role = ut_known_scope_role(reader->event.name.text);
        emit_on(reader, track_of(reader, sequence, &fields, UT_TRACK_NAMED), types[fields.type]);
    } else if (fields.type == UT_TYPE_COUNTER) {
        uint64_t uuid = fields.has_track ? fields.track_uuid : sequence->default_uuid;
        emit_on(reader, ut_read_track(reader, sequence, uuid, UT_TRACK_COUNTER), UT_EVENT_COUNTER);
    }
}
