/* One packet: its sequence's state, its time, and what it carries. */
#include "read/perfetto/clocks.h"
#include "read/perfetto/interned.h"
#include "read/perfetto/ordering.h"
#include "read/perfetto/tracks.h"

/* Small, since it is cleared for every packet. A text's data is NULL where its field is absent. */
struct fields {
    uint64_t timestamp;
    uint32_t sequence_id, flags, clock_id;
    int32_t pid;
    bool has_timestamp, follows_loss, has_interned_data, has_rare_fields;
    struct ut_text track_event, render_stage;
};

static struct ut_read_sequence *sequence_of(struct ut_trace_reader *reader, uint32_t id)
{
    struct ut_read_sequence *sequence = reader->last_sequence;
    if (UT_LIKELY(sequence && sequence->id == id))
        return sequence;
    sequence = ut_map_get(&reader->sequences, id);
    if (!sequence)
        sequence = ut_reader_alloc_in(reader, &reader->sequences, id, sizeof(*sequence));
    if (sequence)
        sequence->id = id;
    return reader->last_sequence = sequence;
}

static void forget_interned_data(struct ut_trace_reader *reader, struct ut_read_sequence *sequence)
{
    for (size_t i = 0; i < UT_TABLE_COUNT; i++)
        ut_reader_free_map(reader, &sequence->tables[i]);
}

static void leave_default_track(struct ut_trace_reader *reader, struct ut_read_sequence *sequence,
                                bool ends, bool thread_is_gone)
{
    struct ut_read_track *track = sequence->default_track;
    if (!track)
        return;
    sequence->default_track = NULL;
    track->default_count--;
    if (ends && track->sequence_id) {
        ut_read_track_end(reader, track, thread_is_gone);
    } else if (ends) {
        const struct ut_event gap = {
            .type = UT_EVENT_TRACK_END, .track = &track->track, .time_ns = sequence->latest_ns};
        ut_slices_add(ut_read_slices(reader), &gap, track->track.uuid);
    }
}

/* If ends were lost, later ends would pair with the wrong begins, so the track is restarted. */
static void note_loss(struct ut_trace_reader *reader, struct ut_read_sequence *sequence)
{
    reader->lost_events += sequence->has_events && sequence->has_state;
    sequence->has_state = false;
    leave_default_track(reader, sequence, true, false);
}

static void set_defaults(struct ut_trace_reader *reader, struct ut_read_sequence *sequence,
                         struct ut_text defaults)
{
    struct ut_text for_events = ut_pb_find(defaults, UT_DEFAULTS_TRACK_EVENT).bytes;
    uint64_t uuid = ut_pb_find(for_events, UT_TRACK_EVENT_TRACK_UUID).value;
    /* utrace hands a sequence on to another thread only once the first has ended. */
    if (uuid != sequence->default_uuid)
        leave_default_track(reader, sequence, sequence->is_ours, true);
    sequence->default_uuid = uuid;
    sequence->default_clock = (uint32_t)ut_pb_find(defaults, UT_DEFAULTS_CLOCK_ID).value;
}

static void update_state(struct ut_trace_reader *reader, struct ut_read_sequence *sequence,
                         const struct fields *fields, struct ut_text packet)
{
    bool cleared = fields->flags & UT_SEQUENCE_STATE_CLEARED;
    struct ut_text defaults = ut_pb_find(packet, UT_PACKET_DEFAULTS).bytes;
    struct ut_text snapshot = ut_pb_find(packet, UT_PACKET_CLOCK_SNAPSHOT).bytes;
    struct ut_text descriptor = ut_pb_find(packet, UT_PACKET_TRACK_DESCRIPTOR).bytes;

    if (fields->follows_loss)
        note_loss(reader, sequence);
    if (cleared || defaults.data)
        set_defaults(reader, sequence, defaults);
    if (cleared) {
        forget_interned_data(reader, sequence);
        sequence->has_state = true;
        sequence->clear_count++;
        sequence->is_ours = false;
    }
    if (snapshot.data)
        ut_read_clock_snapshot(reader, sequence, snapshot);
    if (descriptor.data)
        ut_read_track_descriptor(reader, sequence, descriptor);
}

/* A packet may hold it in several parts. */
static void read_interned_data(struct ut_trace_reader *reader, struct ut_read_sequence *sequence,
                               struct ut_text packet)
{
    struct ut_pb_reader pb = ut_pb_reader_of(packet);
    for (struct ut_pb_field field; ut_pb_next(&pb, &field);) {
        if (field.number == UT_PACKET_INTERNED_DATA)
            ut_read_interned_data(reader, sequence, field.bytes);
    }
}

static inline bool decode(struct ut_trace_reader *reader, struct ut_text bytes,
                          struct fields *fields, struct ut_pb_field *packed)
{
    struct ut_pb_reader pb = ut_pb_reader_of(bytes);
    for (struct ut_pb_field field; ut_pb_next(&pb, &field);) {
        switch (field.number) {
        case UT_PACKET_TIMESTAMP:
            fields->timestamp = field.value;
            fields->has_timestamp = true;
            break;
        case UT_PACKET_SEQUENCE_ID:
            fields->sequence_id = (uint32_t)field.value;
            break;
        case UT_PACKET_SEQUENCE_FLAGS:
            fields->flags |= (uint32_t)field.value;
            break;
        case UT_PACKET_CLOCK_ID:
            fields->clock_id = (uint32_t)field.value;
            break;
        case UT_PACKET_TRUSTED_PID:
            fields->pid = (int32_t)field.value;
            break;
        case UT_PACKET_TRACK_EVENT:
            fields->track_event = field.bytes;
            break;
        case UT_PACKET_RENDER_STAGE:
            fields->render_stage = field.bytes;
            break;
        case UT_PACKET_INTERNED_DATA:
            fields->has_interned_data = true;
            break;
        case UT_PACKET_COMPRESSED:
        case UT_PACKET_ZSTD_COMPRESSED:
            *packed = field;
            break;
        case UT_PACKET_PREVIOUS_DROPPED:
            fields->has_rare_fields |= fields->follows_loss = field.value != 0;
            break;
        case UT_PACKET_DEFAULTS:
        case UT_PACKET_CLOCK_SNAPSHOT:
        case UT_PACKET_TRACK_DESCRIPTOR:
            fields->has_rare_fields = true;
            break;
        default:
            break;
        }
    }
    return ut_reader_check(reader, &pb);
}

static bool starts_an_event(const struct fields *fields)
{
    return fields->render_stage.data ||
           (fields->track_event.data &&
            ut_pb_find(fields->track_event, UT_TRACK_EVENT_TYPE).value != UT_TYPE_END);
}

static uint64_t time_of(struct ut_trace_reader *reader, struct ut_read_sequence *sequence,
                        const struct fields *fields)
{
    uint32_t clock_id = fields->clock_id ? fields->clock_id : sequence->default_clock;
    if (!fields->has_timestamp || !clock_id || clock_id == UT_CLOCK_ID_BOOT)
        return fields->timestamp;
    return ut_read_boot_time(reader, sequence, clock_id, fields->timestamp);
}

void ut_read_packet(struct ut_trace_reader *reader, struct ut_text bytes,
                    struct ut_pb_field *packed)
{
    struct fields fields = {0};
    if (!decode(reader, bytes, &fields, packed))
        return;
    struct ut_read_sequence *sequence = sequence_of(reader, fields.sequence_id);
    if (!sequence)
        return;

    if (UT_UNLIKELY(fields.has_rare_fields || fields.flags & UT_SEQUENCE_STATE_CLEARED))
        update_state(reader, sequence, &fields, bytes);
    if (UT_UNLIKELY(!sequence->has_state && fields.flags & UT_SEQUENCE_NEEDS_STATE)) {
        reader->lost_events += starts_an_event(&fields);
        return;
    }
    if (fields.has_interned_data)
        read_interned_data(reader, sequence, bytes);

    struct ut_read_packet packet = {sequence, time_of(reader, sequence, &fields), fields.pid};
    if (fields.track_event.data) {
        sequence->has_events = true;
        ut_read_track_event(reader, &packet, fields.track_event);
    } else if (fields.render_stage.data) {
        sequence->has_events = true;
        ut_read_render_stage(reader, &packet, fields.render_stage);
    }
    ut_read_count_packet(reader);
}

static void report_losses(struct ut_trace_reader *reader)
{
    struct ut_read_track *track = ut_read_track(reader, NULL, 0, UT_TRACK_PROCESS);
    if (!track)
        return;
    const struct ut_event loss = {
        .type = UT_EVENT_LOSS,
        .track = &track->track,
        .time_ns = reader->event.time_ns,
        .count = reader->lost_events,
    };
    reader->sink->write(reader->sink, &loss);
}

void ut_reader_fini(struct ut_trace_reader *reader)
{
    if (reader->lost_events)
        report_losses(reader);
    ut_read_ordering_fini(reader);
    ut_read_tracks_fini(reader);
    for (size_t i = 0; i < reader->sequences.capacity; i++) {
        struct ut_read_sequence *sequence = reader->sequences.slots[i].value;
        if (sequence) {
            forget_interned_data(reader, sequence);
            ut_read_clocks_fini(reader, &sequence->clocks);
        }
    }
    ut_reader_free_map(reader, &reader->sequences);
    ut_reader_free_map(reader, &reader->indexed_specifications);
    ut_read_clocks_fini(reader, &reader->global_clocks);
    ut_intern_fini(&reader->names);
    ut_arg_list_fini(&reader->args);
}
