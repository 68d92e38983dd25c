#include "read/perfetto/short_path.h"

#include "model/known_roles.h"
#include "read/perfetto/clocks.h"
#include "read/perfetto/interned.h"
#include "read/perfetto/ordering.h"
#include "read/perfetto/take_field.h"

UT_ALWAYS_INLINE struct ut_name name_in(struct ut_trace_reader *reader, const struct ut_map *table,
                                        uint64_t iid)
{
    reader->event.role = ut_checked_role(iid >> UT_IID_TAG_SHIFT);
    return ut_read_entry_name(reader, ut_map_get(table, iid));
}

static bool take_format(struct ut_trace_reader *reader, const struct ut_read_sequence *sequence,
                        struct ut_text annotation)
{
    struct ut_pb_reader pb = ut_pb_reader_of(annotation);
    uint64_t key, iid;
    if (!ut_pb_take_number(&pb, UT_ANNOTATION_NAME_IID, &key) || key != UT_IID_KEY_FORMAT ||
        !ut_pb_take_number(&pb, UT_ANNOTATION_STRING_IID, &iid) || pb.at != pb.end)
        return false;
    reader->event.format = name_in(reader, &sequence->tables[UT_TABLE_ANNOTATION_STRING], iid);
    return true;
}

/* False, with no event sent, where the message holds anything else. */
UT_ALWAYS_INLINE bool read_scope(struct ut_trace_reader *reader, struct ut_read_sequence *sequence,
                                 struct ut_text message, uint64_t time_ns)
{
    struct ut_event *event = &reader->event;
    struct ut_pb_reader pb = ut_pb_reader_of(message);
    struct ut_text annotation;
    uint64_t type, iid;
    if (!ut_pb_take_number(&pb, UT_TRACK_EVENT_TYPE, &type))
        return false;
    ut_reader_begin_event(reader, time_ns);
    if (type == UT_TYPE_BEGIN) {
        if (UT_UNLIKELY(ut_pb_has_next(&pb, UT_TRACK_EVENT_CATEGORY_IID, UT_PB_VARINT)))
            ut_pb_take_number(&pb, UT_TRACK_EVENT_CATEGORY_IID, &iid);
        if (ut_pb_take_number(&pb, UT_TRACK_EVENT_NAME_IID, &iid))
            event->name = name_in(reader, &sequence->tables[UT_TABLE_EVENT_NAME], iid);
        else
            ut_pb_take_bytes(&pb, UT_TRACK_EVENT_NAME, &event->name.text);
        if (pb.at != pb.end && ut_pb_take_bytes(&pb, UT_TRACK_EVENT_ANNOTATION, &annotation) &&
            !take_format(reader, sequence, annotation))
            return false;
        event->role = event->role ? event->role : ut_known_scope_role(event->name.text);
    }
    if (UT_UNLIKELY(pb.at != pb.end || (type != UT_TYPE_BEGIN && type != UT_TYPE_END)))
        return false;
    ut_reader_emit(reader, &sequence->default_track->track,
                   type == UT_TYPE_BEGIN ? UT_EVENT_BEGIN : UT_EVENT_END);
    return true;
}

/* `now_ns` is the clock of a thread's sequence, or NULL. */
UT_ALWAYS_INLINE bool read_short_packet(struct ut_trace_reader *reader,
                                        struct ut_read_sequence *sequence, uint64_t *now_ns,
                                        struct ut_text packet)
{
    struct ut_pb_reader pb = ut_pb_reader_of(packet);
    struct ut_text message;
    uint64_t id, flags, timestamp;
    /* A NUL at the end may be the start of the hole that a crash leaves. */
    if (UT_UNLIKELY(!ut_pb_take_number(&pb, UT_PACKET_SEQUENCE_ID, &id) || id != sequence->id ||
                    !pb.end[-1]))
        return false;
    if (UT_UNLIKELY(ut_pb_has_next(&pb, UT_PACKET_SEQUENCE_FLAGS, UT_PB_VARINT)) &&
        !(ut_pb_take_number(&pb, UT_PACKET_SEQUENCE_FLAGS, &flags) &&
          flags == UT_SEQUENCE_NEEDS_STATE))
        return false;
    if (!ut_pb_take_number(&pb, UT_PACKET_TIMESTAMP, &timestamp))
        return false;
    if (now_ns) {
        if (!ut_pb_take_bytes(&pb, UT_PACKET_TRACK_EVENT, &message) ||
            UT_UNLIKELY(pb.at != pb.end) ||
            !read_scope(reader, sequence, message, *now_ns + timestamp))
            return false;
        *now_ns += timestamp;
        return true;
    }
    if (UT_UNLIKELY(sequence->default_clock) ||
        !ut_pb_take_bytes(&pb, UT_PACKET_RENDER_STAGE, &message) || UT_UNLIKELY(pb.at != pb.end))
        return false;
    ut_read_render_stage(reader, &(struct ut_read_packet){sequence, timestamp, 0}, message);
    return true;
}

void ut_read_short_packets(struct ut_trace_reader *reader, struct ut_pb_reader *pb)
{
    struct ut_read_sequence *sequence = reader->last_sequence;
    if (UT_UNLIKELY(!sequence || !sequence->is_ours || !sequence->has_state ||
                    !sequence->has_events))
        return;
    uint64_t *now_ns = sequence->default_track ? ut_read_plain_clock(sequence) : NULL;
    struct ut_pb_reader rest = *pb;
    const uint8_t *const start = pb->at;
    const bool is_in_file = start == (const uint8_t *)reader->input->at;
    const uint64_t start_offset = ut_input_offset(reader->input);
    for (struct ut_text packet;
         UT_LIKELY(!reader->input->failed) && ut_pb_take_bytes(&rest, UT_TRACE_PACKET, &packet);
         pb->at = rest.at) {
        if (is_in_file)
            reader->packet_offset = start_offset + (size_t)(pb->at - start);
        if (UT_UNLIKELY(!read_short_packet(reader, sequence, now_ns, packet)))
            break;
        ut_read_count_packet(reader);
    }
}
