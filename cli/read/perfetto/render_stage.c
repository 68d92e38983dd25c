/* Render stages: GPU ranges, from utrace or from a driver, named by iid or by the older index. */
#include "base/hash.h"
#include "model/known_roles.h"
#include "read/perfetto/interned.h"
#include "read/perfetto/take_field.h"
#include "read/perfetto/tracks.h"
#include "read/scan.h"

/* The last definition of an indexed specification serves writers that never define their own. */
#define ANY_WRITER UINT64_MAX

/* A queue or a stage. */
struct reference {
    uint64_t number;
    bool is_iid;
};

struct fields {
    bool has_id, has_duration;
    uint64_t context, gpu_id;
    struct reference queue, stage;
    struct ut_text specifications;
    struct ut_pb_field own_name;       /* UT_STAGE_NAME or UT_STAGE_NAME_IID, where it has one */
    uint64_t overlap_ns;               /* how much earlier the range was stamped than it is drawn */
    unsigned arg_count;                /* of those seen so far, wanted or not */
    struct ut_read_entry *known_stage; /* of our own ranges, once an argument has been seen */
};

/* The compiler clears a whole structure of this size with a string instruction, which is slow. */
static inline void clear_fields(struct fields *fields)
{
    fields->has_id = fields->has_duration = false;
    fields->context = fields->gpu_id = fields->overlap_ns = 0;
    fields->queue = fields->stage = (struct reference){0};
    fields->specifications = (struct ut_text){0};
    fields->own_name = (struct ut_pb_field){0};
    fields->arg_count = 0;
    fields->known_stage = NULL;
}

static uint64_t writer_of(const struct ut_read_packet *packet)
{
    return packet->pid ? (uint64_t)(uint32_t)packet->pid << 32 : packet->sequence->id;
}

static uint64_t key_of(uint64_t writer, uint64_t list, uint64_t number)
{
    return ut_hash_number(ut_hash_number(ut_hash_number(writer) ^ list) ^ number);
}

static void read_specifications(struct ut_trace_reader *reader, uint64_t writer,
                                struct ut_text message)
{
    uint64_t counts[UT_SPECIFICATIONS_STAGE + 1] = {0};
    struct ut_pb_reader pb = ut_pb_reader_of(message);
    for (struct ut_pb_field field; ut_pb_next(&pb, &field);) {
        if (field.number == UT_SPECIFICATIONS_QUEUE || field.number == UT_SPECIFICATIONS_STAGE) {
            ut_read_entry_add(reader, &reader->indexed_specifications,
                              key_of(writer, field.number, counts[field.number]++),
                              ut_pb_find(field.bytes, UT_SPECIFICATION_NAME).bytes);
        }
    }
    ut_reader_check(reader, &pb);
}

static struct ut_read_entry *resolve(struct ut_trace_reader *reader,
                                     const struct ut_read_packet *packet, uint32_t list,
                                     struct reference reference)
{
    if (reference.is_iid)
        return ut_map_get(&packet->sequence->tables[UT_TABLE_SPECIFICATION], reference.number);
    const struct ut_map *table = &reader->indexed_specifications;
    struct ut_read_entry *own =
        ut_map_get(table, key_of(writer_of(packet), list, reference.number));
    return own ? own : ut_map_get(table, key_of(ANY_WRITER, list, reference.number));
}

/* Reads one of utrace's own numbers, whose bytes up to the digits are always the same. */
UT_ALWAYS_INLINE bool read_own_extra(struct ut_text message, struct ut_text key, uint64_t *number)
{
    size_t head_size = key.size + 4;
    if (UT_UNLIKELY(message.size <= head_size))
        return false;
    const char *head = ut_take(&message, head_size).data, *value_head = head + 2 + key.size;
    bool is_own = (memcmp(head + 2, key.data, key.size) == 0) &
                  (head[0] == (UT_EXTRA_NAME << 3 | UT_PB_BYTES)) & (head[1] == (char)key.size) &
                  (value_head[0] == (UT_EXTRA_VALUE << 3 | UT_PB_BYTES));
    return is_own && ut_take_number(&message, number);
}

static void add_arg(struct ut_trace_reader *reader, struct ut_text message)
{
    struct ut_arg *arg = ut_arg_list_push(&reader->args);
    struct ut_pb_reader pb = ut_pb_reader_of(message);
    if (arg && ut_pb_take_bytes(&pb, UT_EXTRA_NAME, &arg->name))
        ut_pb_take_bytes(&pb, UT_EXTRA_VALUE, &arg->value);
    for (struct ut_pb_field field; arg && ut_pb_next(&pb, &field);) {
        if (field.number == UT_EXTRA_NAME)
            arg->name = field.bytes;
        else if (field.number == UT_EXTRA_VALUE)
            arg->value = field.bytes;
    }
}

/* A value that is not what its schema says stays text. */
static void restore_types(struct ut_arg_list *list, const struct ut_read_schema *schema)
{
    for (size_t i = 0; schema && i < UT_MIN(list->count, schema->arg_count); i++) {
        const struct ut_read_arg_type *known = &schema->args[i];
        struct ut_arg *arg = &list->args[i];
        if (known->type != U_TRACE_VALUE_TEXT &&
            ut_notation_scan(arg->value, known->notation, known->type, &arg->number)) {
            arg->notation = known->notation;
            arg->type = known->type;
            arg->unit = known->unit;
        }
    }
}

/* Format 1 has no roles. There, a label is a range that is named after one of its arguments. */
static void detect_label(struct ut_read_entry *stage, struct ut_text message)
{
    stage->may_be_label = false;
    struct ut_pb_reader pb = ut_pb_reader_of(message);
    for (struct ut_pb_field field; ut_pb_next(&pb, &field);) {
        if (field.number == UT_STAGE_EXTRA &&
            ut_text_equal(ut_pb_find(field.bytes, UT_EXTRA_VALUE).bytes, stage->name.text))
            stage->range_role = U_TRACE_ROLE_LABEL;
    }
}

static struct ut_name read_own_name(struct ut_trace_reader *reader,
                                    const struct ut_read_sequence *sequence,
                                    const struct ut_pb_field *name)
{
    if (name->number == UT_STAGE_NAME)
        return ut_name_of(&reader->names, name->bytes);
    return ut_read_entry_name(reader,
                              ut_map_get(&sequence->tables[UT_TABLE_EVENT_NAME], name->value));
}

/* Our own numbers come first, in this order. */
UT_ALWAYS_INLINE bool read_own_numbers(struct ut_event *event, struct ut_text message,
                                       struct fields *fields)
{
    uint64_t number;
    bool before_frame = event->frame == UT_NO_FRAME && !fields->overlap_ns;
    if (before_frame && event->depth == UT_NO_DEPTH &&
        read_own_extra(message, UT_TEXT(UT_KEY_STAGE_DEPTH), &number))
        event->depth = (uint32_t)number;
    else if (before_frame && read_own_extra(message, UT_TEXT(UT_KEY_STAGE_FRAME), &number))
        event->frame = (uint32_t)number;
    else
        return message.size > 4 && message.data[1] == sizeof(UT_KEY_STAGE_OVERLAP) - 1 &&
               !fields->overlap_ns &&
               read_own_extra(message, UT_TEXT(UT_KEY_STAGE_OVERLAP), &fields->overlap_ns);
    return true;
}

/* Our own ranges of one stage have their arguments in the same places, so the caller is asked about
 * each place only once. */
static bool is_wanted(struct ut_trace_reader *reader, struct ut_read_entry *stage, uint64_t place,
                      struct ut_text message)
{
    bool wanted = reader->wants_arg(ut_pb_find(message, UT_EXTRA_NAME).bytes);
    if (stage)
        *(wanted ? &stage->wanted_args : &stage->unwanted_args) |= place;
    return wanted;
}

static inline void read_extra(struct ut_trace_reader *reader,
                              const struct ut_read_sequence *sequence, struct ut_text message,
                              struct fields *fields)
{
    if (sequence->is_ours && !fields->arg_count) {
        if (read_own_numbers(&reader->event, message, fields))
            return;
        if (fields->stage.is_iid)
            fields->known_stage =
                ut_map_get(&sequence->tables[UT_TABLE_SPECIFICATION], fields->stage.number);
    }
    struct ut_read_entry *stage = fields->known_stage;
    uint64_t place = fields->arg_count < 64 ? UINT64_C(1) << fields->arg_count : 0;
    fields->arg_count++;
    if (stage && stage->unwanted_args & place)
        return;
    if (reader->wants_args || (stage && stage->wanted_args & place) ||
        (reader->wants_arg && is_wanted(reader, stage, place, message)))
        add_arg(reader, message);
}

/* Takes the numbers with which our own ranges start, in the encoder's order. */
UT_ALWAYS_INLINE void take_own_head(struct ut_event *event, struct ut_pb_reader *pb,
                                    struct fields *fields)
{
    uint64_t id;
    fields->has_duration = ut_pb_take_number(pb, UT_STAGE_DURATION, &event->duration_ns);
    fields->has_id = ut_pb_take_number(pb, UT_STAGE_EVENT_ID, &id);
    ut_pb_take_number(pb, UT_STAGE_SUBMISSION_ID, &event->submission_id);
    ut_pb_take_number(pb, UT_STAGE_CONTEXT, &fields->context);
    fields->queue.is_iid = ut_pb_take_number(pb, UT_STAGE_QUEUE_IID, &fields->queue.number);
    fields->stage.is_iid = ut_pb_take_number(pb, UT_STAGE_STAGE_IID, &fields->stage.number);
}

static inline bool decode(struct ut_trace_reader *reader, const struct ut_read_sequence *sequence,
                          struct ut_text message, struct fields *fields)
{
    struct ut_pb_reader pb = ut_pb_reader_of(message);
    if (sequence->is_ours)
        take_own_head(&reader->event, &pb, fields);
    for (struct ut_pb_field field; ut_pb_next(&pb, &field);) {
        switch (field.number) {
        case UT_STAGE_EVENT_ID:
            fields->has_id = true;
            break;
        case UT_STAGE_DURATION:
            reader->event.duration_ns = field.value;
            fields->has_duration = true;
            break;
        case UT_STAGE_QUEUE_INDEX:
        case UT_STAGE_QUEUE_IID:
            fields->queue = (struct reference){field.value, field.number == UT_STAGE_QUEUE_IID};
            break;
        case UT_STAGE_STAGE_INDEX:
        case UT_STAGE_STAGE_IID:
            fields->stage = (struct reference){field.value, field.number == UT_STAGE_STAGE_IID};
            break;
        case UT_STAGE_CONTEXT:
            fields->context = field.value;
            break;
        case UT_STAGE_GPU_ID:
            fields->gpu_id = field.value;
            break;
        case UT_STAGE_SUBMISSION_ID:
            reader->event.submission_id = field.value;
            break;
        case UT_STAGE_SPECIFICATIONS:
            fields->specifications = field.bytes;
            break;
        case UT_STAGE_NAME:
        case UT_STAGE_NAME_IID:
            /* Perfetto prefers the iid where there are both. */
            if (fields->own_name.number != UT_STAGE_NAME_IID)
                fields->own_name = field;
            break;
        case UT_STAGE_EXTRA:
            do
                read_extra(reader, sequence, field.bytes, fields);
            while (ut_pb_take_bytes(&pb, UT_STAGE_EXTRA, &field.bytes));
            break;
        default:
            break;
        }
    }
    return ut_reader_check(reader, &pb);
}

/* Returns NULL for a queue that was never defined. */
static const struct ut_read_entry *foreign_queue(struct ut_trace_reader *reader,
                                                 const struct ut_read_packet *packet,
                                                 const struct fields *fields)
{
    struct ut_read_entry *entry = resolve(reader, packet, UT_SPECIFICATIONS_QUEUE, fields->queue);
    if (entry && !entry->is_queue) {
        entry->is_queue = true;
        entry->queue = ut_driver_queue_of(entry->name.text, !fields->queue.is_iid);
        entry->engine_hash = ut_hash_bytes(entry->queue.engine.data, entry->queue.engine.size, 0);
    }
    return entry;
}

static struct ut_read_track *foreign_track(struct ut_trace_reader *reader,
                                           const struct ut_read_packet *packet,
                                           const struct fields *fields,
                                           const struct ut_read_entry *queue)
{
    const struct ut_read_entry *context =
        ut_map_get(&packet->sequence->tables[UT_TABLE_CONTEXT], fields->context);
    int32_t pid = context && !packet->pid ? context->pid : packet->pid;
    uint64_t writer = pid ? (uint64_t)(uint32_t)pid << 32 : packet->sequence->id;
    bool is_part = queue && queue->queue.engine.size;
    /* Each of a process's Intel and AMD contexts has queues of its own, under the same names. */
    uint64_t number = is_part ? queue->engine_hash + (fields->queue.is_iid ? fields->context : 0)
                              : fields->queue.number;
    uint64_t uuid = key_of(writer, fields->gpu_id * 2 + fields->queue.is_iid, number);

    struct ut_read_track *track = ut_read_track(reader, packet->sequence, uuid, UT_TRACK_QUEUE);
    if (track && !track->track.name.size)
        ut_read_describe_queue(reader, uuid,
                               is_part ? queue->queue.engine : ut_read_entry_text(queue), pid);
    return track;
}

static enum u_trace_role role_of(const struct ut_read_entry *queue,
                                 const struct ut_read_entry *stage, const struct fields *fields)
{
    if (queue && queue->queue.role)
        return queue->queue.role;
    if (queue && queue->queue.is_mesas && fields->stage.is_iid &&
        fields->stage.number >= UT_FIRST_MESA_LABEL_IID)
        return U_TRACE_ROLE_LABEL;
    if (!stage)
        return U_TRACE_ROLE_NONE;
    return queue && !stage->range_role ? ut_known_driver_role(stage->name.text) : stage->range_role;
}

void ut_read_render_stage(struct ut_trace_reader *reader, const struct ut_read_packet *packet,
                          struct ut_text message)
{
    bool is_ours = packet->sequence->is_ours;
    struct fields fields;
    clear_fields(&fields);
    ut_reader_begin_event(reader, packet->time_ns);
    if (!decode(reader, packet->sequence, message, &fields))
        return;
    if (fields.specifications.data) {
        read_specifications(reader, writer_of(packet), fields.specifications);
        read_specifications(reader, ANY_WRITER, fields.specifications);
    }
    if (!fields.has_id)
        return;

    const struct ut_read_entry *queue = is_ours ? NULL : foreign_queue(reader, packet, &fields);
    struct ut_read_track *track =
        is_ours ? ut_read_track(reader, packet->sequence, fields.context, UT_TRACK_QUEUE)
                : foreign_track(reader, packet, &fields, queue);
    if (!track)
        return;
    struct ut_event *event = &reader->event;
    struct ut_read_entry *stage =
        fields.known_stage ? fields.known_stage
                           : resolve(reader, packet, UT_SPECIFICATIONS_STAGE, fields.stage);
    event->name = UT_UNLIKELY(fields.own_name.number)
                      ? read_own_name(reader, packet->sequence, &fields.own_name)
                      : ut_read_entry_name(reader, stage);
    if (UT_UNLIKELY(is_ours && stage && stage->may_be_label))
        detect_label(stage, message);
    if (reader->args.count && is_ours &&
        (reader->wants_args || (stage && stage->wanted_args == UT_ALL_ARGS)))
        restore_types(&reader->args, ut_map_get(&packet->sequence->tables[UT_TABLE_STAGE_SCHEMA],
                                                fields.stage.number));
    event->role = role_of(queue, stage, &fields);

    if (fields.overlap_ns && fields.overlap_ns <= event->time_ns) {
        event->time_ns -= fields.overlap_ns;
        event->duration_ns += fields.has_duration ? fields.overlap_ns : 0;
    }

    /* A driver that subtracts a start from an earlier end writes a huge duration. */
    if (event->duration_ns > INT64_MAX || event->time_ns + event->duration_ns < event->time_ns) {
        event->count = 1;
        ut_reader_emit(reader, &track->track, UT_EVENT_UNMATCHED);
    } else {
        bool is_instant = is_ours && !fields.has_duration;
        ut_reader_emit(reader, &track->track, is_instant ? UT_EVENT_INSTANT : UT_EVENT_RANGE);
        if (queue && queue->queue.ends_frames) {
            ut_reader_begin_event(reader, event->time_ns + event->duration_ns);
            ut_reader_emit(reader, &track->track, UT_EVENT_FRAME);
        }
    }
}
