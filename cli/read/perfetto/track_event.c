/* Track events: CPU scopes, counters, and utrace's marks. */
#include "base/hash.h"
#include "model/known_roles.h"
#include "read/perfetto/interned.h"
#include "read/perfetto/legacy_event.h"
#include "read/perfetto/ordering.h"
#include "read/perfetto/tracks.h"

struct fields {
    uint64_t type, track_uuid;
    bool has_track, is_legacy, has_old_time;
    struct ut_text category;
};

/* The role or the unit that one of utrace's iids carries. */
static uint64_t tag_of(const struct ut_read_sequence *sequence, uint64_t iid)
{
    return sequence->is_ours ? iid >> UT_IID_TAG_SHIFT : 0;
}

static void add_arg(struct ut_trace_reader *reader, const struct ut_read_sequence *sequence,
                    struct ut_arg arg, const struct ut_pb_field *value)
{
    arg.number.uint = value->value;
    switch (value->number) {
    case UT_ANNOTATION_STRING:
        arg.value = value->bytes;
        if (arg.unit == U_TRACE_UNIT_ID &&
            ut_notation_scan(arg.value, UT_NOTATION_HEX, U_TRACE_VALUE_UINT, &arg.number)) {
            arg.type = U_TRACE_VALUE_UINT;
            arg.notation = UT_NOTATION_HEX;
        }
        break;
    case UT_ANNOTATION_STRING_IID:
        arg.value = ut_read_entry_text(
            ut_map_get(&sequence->tables[UT_TABLE_ANNOTATION_STRING], value->value));
        break;
    case UT_ANNOTATION_BOOL:
        arg.type = U_TRACE_VALUE_BOOL;
        arg.number.uint = value->value != 0;
        break;
    case UT_ANNOTATION_POINTER:
        arg.type = U_TRACE_VALUE_UINT;
        arg.notation = UT_NOTATION_HEX;
        break;
    case UT_ANNOTATION_UINT:
        arg.type = U_TRACE_VALUE_UINT;
        break;
    case UT_ANNOTATION_INT:
        arg.type = U_TRACE_VALUE_INT;
        break;
    case UT_ANNOTATION_DOUBLE:
        arg.type = U_TRACE_VALUE_REAL;
        break;
    default:
        return; /* a dictionary, an array or a message */
    }
    struct ut_arg *added = ut_arg_list_push(&reader->args);
    if (added)
        *added = arg;
}

static void read_own_key(struct ut_trace_reader *reader, const struct ut_read_sequence *sequence,
                         struct ut_text key, const struct ut_pb_field *value)
{
    struct ut_event *event = &reader->event;
    if (ut_text_equal(key, UT_TEXT(UT_KEY_FORMAT))) {
        event->role = ut_checked_role(tag_of(sequence, value->value));
        event->format = ut_read_entry_name(
            reader, ut_map_get(&sequence->tables[UT_TABLE_ANNOTATION_STRING], value->value));
    } else if (ut_text_equal(key, UT_TEXT(UT_KEY_SUBMISSION))) {
        event->submission_id = value->value;
    } else if (ut_text_equal(key, UT_TEXT(UT_KEY_FRAME))) {
        event->frame = (uint32_t)value->value;
    } else if (ut_text_equal(key, UT_TEXT(UT_KEY_COUNT))) {
        event->count = value->value;
    }
}

static void read_annotation(struct ut_trace_reader *reader, const struct ut_read_sequence *sequence,
                            struct ut_text message)
{
    struct ut_text name = {0};
    uint64_t name_iid = 0;
    struct ut_pb_field value = {0};
    struct ut_pb_reader pb = ut_pb_reader_of(message);
    for (struct ut_pb_field field; ut_pb_next(&pb, &field);) {
        if (field.number == UT_ANNOTATION_NAME_IID) {
            name_iid = field.value;
            name = ut_read_entry_text(
                ut_map_get(&sequence->tables[UT_TABLE_ANNOTATION_NAME], name_iid));
        } else if (field.number == UT_ANNOTATION_NAME) {
            name = field.bytes;
        } else {
            value = field;
        }
    }
    if (!ut_reader_check(reader, &pb))
        return;
    /* An argument is a string, or else its name has an iid beyond those of utrace's own keys. */
    if (sequence->is_ours && value.number != UT_ANNOTATION_STRING &&
        name_iid <= UT_IID_KEY_SUBMISSION)
        read_own_key(reader, sequence, name, &value);
    else if (reader->wants_args || sequence->is_ours) /* our own events always keep theirs */
        add_arg(reader, sequence,
                (struct ut_arg){.name = name, .unit = ut_checked_unit(tag_of(sequence, name_iid))},
                &value);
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
        case UT_TRACK_EVENT_LEGACY:
            fields->is_legacy = ut_pb_find(field.bytes, UT_LEGACY_PHASE).number;
            break;
        case UT_TRACK_EVENT_DELTA_US:
        case UT_TRACK_EVENT_ABSOLUTE_US:
            fields->has_old_time = true;
            break;
        case UT_TRACK_EVENT_CATEGORY:
            fields->category = field.bytes;
            break;
        case UT_TRACK_EVENT_NAME_IID:
            event->name = ut_read_entry_name(
                reader, ut_map_get(&sequence->tables[UT_TABLE_EVENT_NAME], field.value));
            event->role = ut_checked_role(tag_of(sequence, field.value));
            break;
        case UT_TRACK_EVENT_NAME:
            /* utrace interns every name, except those that may never come again. */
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
        if (sequence->default_track)
            sequence->default_track->default_count++;
    }
    return sequence->default_track;
}

static void emit_on(struct ut_trace_reader *reader, const struct ut_read_track *track,
                    enum ut_event_type type)
{
    if (track)
        ut_reader_emit(reader, &track->track, type);
}

/* The mark's own name is only its count in words. */
static void emit_unmatched(struct ut_trace_reader *reader, const struct ut_read_track *track)
{
    const struct ut_arg *name = ut_arg_find(reader->args.args, (uint32_t)reader->args.count,
                                            UT_TEXT(UT_KEY_UNMATCHED_NAME));
    reader->event.name = (struct ut_name){name ? name->value : UT_TEXT(""), 0};
    emit_on(reader, track, UT_EVENT_UNMATCHED);
}

static void add_for_sorting(struct ut_trace_reader *reader, const struct ut_read_track *track,
                            enum ut_event_type type)
{
    if (ut_reader_finish_event(reader, &track->track, type))
        ut_slices_add(ut_read_slices(reader), &reader->event, track->track.uuid);
}

static inline void emit_own(struct ut_trace_reader *reader, struct ut_read_track *track,
                            enum ut_event_type type)
{
    if (UT_UNLIKELY(track->track.kind == UT_TRACK_NAMED))
        ut_read_delay_event(reader, track, type);
    else
        ut_reader_emit(reader, &track->track, type);
}

static void emit_slice(struct ut_trace_reader *reader, const struct ut_read_sequence *sequence,
                       struct ut_read_track *track, enum ut_event_type type)
{
    struct ut_event *event = &reader->event;
    if (type != UT_EVENT_END && !event->role)
        event->role = ut_known_scope_role(event->name.text);
    if (UT_UNLIKELY(!sequence->is_ours)) {
        add_for_sorting(reader, track, type);
        return;
    }
    if (UT_UNLIKELY(!track->default_count))
        track->open_count +=
            type == UT_EVENT_BEGIN ? 1 : -(type == UT_EVENT_END && track->open_count);
    if (UT_UNLIKELY(type == UT_EVENT_END && reader->args.count))
        emit_own(reader, track, UT_EVENT_ARGS);
    emit_own(reader, track, type);
}

/* Where an event of the older kind sets its track to 0, it means its own thread. */
static void read_legacy(struct ut_trace_reader *reader, struct ut_read_sequence *sequence,
                        struct ut_text message, struct fields *fields)
{
    if (fields->has_old_time) {
        ut_reader_fail(reader, "has a kind of timestamp that only early versions of Chrome wrote; "
                               "convert the trace to JSON with Perfetto's traceconv");
        return;
    }
    fields->has_track &= fields->track_uuid != 0;
    const struct ut_read_track *track = track_of(reader, sequence, fields, UT_TRACK_NAMED);
    if (track)
        ut_read_legacy_event(reader, sequence, message, track);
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
        emit_unmatched(reader, track);
    else if (ut_text_equal(mark, UT_TEXT(UT_MARK_HANG)))
        emit_on(reader, track, UT_EVENT_HANG);
    else if (track && ut_text_equal(mark, UT_TEXT(UT_MARK_ESTIMATED_CLOCK)))
        track->track.clock_estimated = true;
    else if (track && ut_text_equal(mark, UT_TEXT(UT_MARK_WRONG_PERIOD)))
        track->track.notes |= UT_NOTE_WRONG_PERIOD;
    else if (track && ut_text_equal(mark, UT_TEXT(UT_MARK_SERIALIZED)))
        track->track.notes |= UT_NOTE_SERIALIZED;
    else if (track && ut_text_equal(mark, UT_TEXT(UT_MARK_TILED)))
        track->track.notes |= UT_NOTE_TILED;
    else if (track && ut_text_equal(mark, UT_TEXT(UT_MARK_TRANSLATED)))
        track->track.notes |= UT_NOTE_TRANSLATED;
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

    sequence->latest_ns = UT_MAX(sequence->latest_ns, packet->time_ns);
    if (UT_UNLIKELY(fields.is_legacy || fields.has_old_time)) {
        read_legacy(reader, sequence, message, &fields);
    } else if (UT_UNLIKELY(fields.category.size && fields.type == UT_TYPE_INSTANT &&
                           sequence->is_ours)) {
        read_mark(reader, sequence, &fields);
    } else if (fields.type >= UT_TYPE_BEGIN && fields.type <= UT_TYPE_INSTANT) {
        struct ut_read_track *track = track_of(reader, sequence, &fields, UT_TRACK_NAMED);
        if (track)
            emit_slice(reader, sequence, track, types[fields.type]);
    } else if (fields.type == UT_TYPE_COUNTER) {
        uint64_t uuid = fields.has_track ? fields.track_uuid : sequence->default_uuid;
        struct ut_read_track *track = ut_read_track(reader, sequence, uuid, UT_TRACK_COUNTER);
        if (track)
            reader->event.value = ut_read_counter_value(track, sequence, reader->event.value);
        if (track && !sequence->is_ours)
            add_for_sorting(reader, track, UT_EVENT_COUNTER);
        else
            emit_on(reader, track, UT_EVENT_COUNTER);
    }
}
