#include "perfetto/sequence.h"

#include <stdlib.h>

#include "perfetto/encode.h"

void ut_sequence_init(struct ut_sequence *sequence, uint32_t id, bool may_lose_state)
{
    *sequence = (struct ut_sequence){.id = id};
    char *at = sequence->prefix;
    *at++ = UT_PB_TAG(UT_PACKET_SEQUENCE_ID, UT_PB_VARINT);
    at = ut_pb_store_varint(at, (uint16_t)id);
    if (may_lose_state) {
        *at++ = UT_PB_TAG(UT_PACKET_SEQUENCE_FLAGS, UT_PB_VARINT);
        *at++ = UT_SEQUENCE_NEEDS_STATE;
    }
    sequence->prefix_size = (size_t)(at - sequence->prefix);
}

void ut_sequence_fini(struct ut_sequence *sequence)
{
    free(sequence->interned);
}

static void put_entry(struct ut_bytes *out, uint32_t table_field, uint32_t iid, struct ut_text text)
{
    size_t entry = ut_pb_open(out, table_field);
    ut_pb_uint(out, UT_ENTRY_IID, iid);
    ut_pb_text(out, UT_ENTRY_TEXT, text);
    ut_pb_close(out, entry);
}

static void put_fixed_entries(struct ut_bytes *out)
{
    size_t data = ut_pb_open(out, UT_PACKET_INTERNED_DATA);
    put_entry(out, UT_INTERNED_CATEGORY, UT_IID_CATEGORY, UT_TEXT(UT_CATEGORY));
    put_entry(out, UT_INTERNED_CATEGORY, UT_IID_CATEGORY_VERSION, UT_TEXT(UT_CATEGORY_VERSION));
    put_entry(out, UT_INTERNED_ANNOTATION_NAME, UT_IID_KEY_FORMAT, UT_TEXT(UT_KEY_FORMAT));
    put_entry(out, UT_INTERNED_ANNOTATION_NAME, UT_IID_KEY_SUBMISSION, UT_TEXT(UT_KEY_SUBMISSION));
    ut_pb_close(out, data);
}

static void put_clock_at_zero(struct ut_bytes *out, enum ut_clock_id id, bool is_incremental)
{
    size_t clock = ut_pb_open(out, UT_SNAPSHOT_CLOCK);
    ut_pb_uint(out, UT_CLOCK_ID, id);
    ut_pb_uint(out, UT_CLOCK_TIMESTAMP, 0);
    if (is_incremental)
        ut_pb_uint(out, UT_CLOCK_IS_INCREMENTAL, true);
    ut_pb_close(out, clock);
}

/* Perfetto refuses a snapshot that is earlier than the sequence's last, and the next thread to use
 * the sequence may well have earlier events. Snapshots at 0 are never out of order. */
static void put_thread_defaults(const struct ut_sequence *sequence, struct ut_bytes *out)
{
    size_t snapshot = ut_pb_open(out, UT_PACKET_CLOCK_SNAPSHOT);
    put_clock_at_zero(out, UT_CLOCK_ID_BOOT, false);
    put_clock_at_zero(out, UT_CLOCK_ID_FIRST_OF_SEQUENCE, true);
    ut_pb_close(out, snapshot);

    size_t defaults = ut_pb_open(out, UT_PACKET_DEFAULTS);
    ut_pb_uint(out, UT_DEFAULTS_CLOCK_ID, UT_CLOCK_ID_FIRST_OF_SEQUENCE);
    size_t track_event = ut_pb_open(out, UT_DEFAULTS_TRACK_EVENT);
    ut_pb_uint(out, UT_TRACK_EVENT_TRACK_UUID, sequence->default_track);
    ut_pb_close(out, track_event);
    ut_pb_close(out, defaults);
}

void ut_sequence_start(struct ut_sequence *sequence, struct ut_bytes *out, uint64_t epoch)
{
    size_t packet = ut_pb_open(out, UT_TRACE_PACKET);
    ut_pb_uint(out, UT_PACKET_SEQUENCE_ID, sequence->id);
    ut_pb_uint(out, UT_PACKET_SEQUENCE_FLAGS, UT_SEQUENCE_STATE_CLEARED);
    if (!sequence->epoch)
        ut_pb_uint(out, UT_PACKET_FIRST_ON_SEQUENCE, true);
    if (sequence->is_for_thread)
        put_thread_defaults(sequence, out);
    put_fixed_entries(out);
    ut_pb_close(out, packet);

    if (!out->failed)
        sequence->epoch = epoch;
    sequence->clock_ns = 0;
    if (sequence->interned)
        memset(sequence->interned, 0, sequence->interned_capacity);
}

size_t ut_sequence_open_packet(const struct ut_sequence *sequence, struct ut_bytes *out)
{
    size_t packet = ut_pb_open(out, UT_TRACE_PACKET);
    char *room = ut_bytes_room(out, sizeof(sequence->prefix));
    if (room) {
        memcpy(room, sequence->prefix, sizeof(sequence->prefix));
        out->size += sequence->prefix_size;
    }
    return packet;
}

size_t ut_sequence_open_timed(struct ut_sequence *sequence, struct ut_bytes *out, uint64_t time_ns)
{
    size_t packet = ut_sequence_open_packet(sequence, out);
    ut_pb_uint(out, UT_PACKET_TIMESTAMP, time_ns - sequence->clock_ns);
    if (sequence->is_for_thread)
        sequence->clock_ns = time_ns;
    return packet;
}

bool ut_sequence_claim(struct ut_sequence *sequence, struct ut_bytes *out, enum ut_table table,
                       uint32_t iid)
{
    if (ut_sequence_has(sequence, table, iid))
        return false;
    if (!UT_ARRAY_RESERVE(sequence->interned, sequence->interned_capacity, iid + 1)) {
        out->failed = true;
        return false;
    }
    sequence->interned[iid] |= 1u << table;
    return true;
}

void ut_sequence_define(const struct ut_sequence *sequence, struct ut_bytes *out,
                        enum ut_table table, uint32_t iid, struct ut_text text)
{
    static const uint8_t table_fields[UT_TABLE_COUNT] = {
        [UT_TABLE_EVENT_NAMES] = UT_INTERNED_EVENT_NAME,
        [UT_TABLE_ARG_NAMES] = UT_INTERNED_ANNOTATION_NAME,
        [UT_TABLE_STRINGS] = UT_INTERNED_ANNOTATION_STRING,
        [UT_TABLE_STAGE_NAMES] = UT_INTERNED_GPU_SPECIFICATION,
    };
    size_t packet = ut_sequence_open_packet(sequence, out);
    size_t data = ut_pb_open(out, UT_PACKET_INTERNED_DATA);
    put_entry(out, table_fields[table], iid, text);
    ut_pb_close(out, data);
    ut_pb_close(out, packet);
}
