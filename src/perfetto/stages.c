#include "perfetto/stages.h"

#include <stdlib.h>

#include "base/digits.h"
#include "base/hash.h"
#include "perfetto/encode.h"
#include "perfetto/names.h"

#define MAX_QUEUE_TITLES 4096

enum {
    /* An extra whose name and value are both this short has each of its lengths in one byte. */
    MAX_SHORT_TEXT = 60,
    SHORT_EXTRA_ROOM = 6 + 2 * MAX_SHORT_TEXT + UT_DIGITS_ROOM,
    /* All of a stage's packet but its arguments. */
    HEAD_ROOM = 128 + 3 * SHORT_EXTRA_ROOM,
};

/* Unique across processes, which share no counter, and above the iid of every stage name. */
static uint64_t lane_iid(uint64_t queue_uuid, size_t lane)
{
    return ut_hash_number(ut_hash_number(queue_uuid) + lane) >> 16 | UINT64_C(1) << 48;
}

/* Perfetto merges GPU tracks that have the same title. Returns 0 when memory runs out. */
static uint32_t claim_ordinal(struct ut_map *titles, const struct ut_track *track)
{
    if (titles->count >= MAX_QUEUE_TITLES)
        ut_map_fini(titles);
    uint64_t hash = ut_hash_bytes(track->name.data, track->name.size, (uint64_t)track->pid);
    uint32_t ordinal = 1;
    while (ut_map_get(titles, hash + ordinal))
        ordinal++;
    return ut_map_put(titles, hash + ordinal, titles) ? ordinal : 0;
}

/* GPU tracks are not shown under their process, so the title names it: "gfx (game 42) lane 2". */
static void make_title(struct ut_bytes *title, const struct ut_track *track, uint32_t ordinal,
                       size_t lane)
{
    struct ut_text name = track->name.size ? track->name : UT_TEXT("GPU");
    ut_bytes_clear(title);
    ut_bytes_append(title, name.data, name.size);
    if (ordinal > 1)
        ut_bytes_printf(title, " #%u", ordinal);
    if (track->pid) {
        ut_bytes_append(title, " (", 2);
        ut_bytes_append(title, track->process_name.data, track->process_name.size);
        ut_bytes_printf(title, "%s%d)", track->process_name.size ? " " : "", track->pid);
    }
    if (lane)
        ut_bytes_printf(title, " lane %zu", lane + 1);
}

static void put_lane(struct ut_encoder *encoder, struct ut_track_state *state,
                     const struct ut_track *track, size_t lane)
{
    struct ut_bytes *out = &encoder->out;
    if (!state->queue.ordinal)
        state->queue.ordinal = claim_ordinal(&encoder->queue_titles, track);
    make_title(&encoder->scratch, track, state->queue.ordinal, lane);
    out->failed |= encoder->scratch.failed || !state->queue.ordinal;

    size_t packet = ut_sequence_open_packet(state->sequence, out);
    size_t data = ut_pb_open(out, UT_PACKET_INTERNED_DATA);
    size_t context = ut_pb_open(out, UT_INTERNED_GRAPHICS_CONTEXT);
    ut_pb_uint(out, UT_ENTRY_IID, state->uuid);
    ut_pb_uint(out, UT_ENTRY_CONTEXT_PID, (uint64_t)track->pid);
    ut_pb_close(out, context);

    size_t specification = ut_pb_open(out, UT_INTERNED_GPU_SPECIFICATION);
    ut_pb_uint(out, UT_ENTRY_IID, lane_iid(state->uuid, lane));
    ut_pb_text(out, UT_ENTRY_TEXT, ut_bytes_text(&encoder->scratch));
    if (track->clock_estimated)
        ut_pb_text(out, UT_ENTRY_SPECIFICATION_DESCRIPTION,
                   UT_TEXT("Estimated clock: durations are exact, their place in time is not"));
    ut_pb_close(out, specification);
    ut_pb_close(out, data);
    ut_pb_close(out, packet);
}

static void encode_lane_ids(struct ut_lane *lane, uint64_t queue_uuid, size_t index)
{
    char *at = ut_pb_store_field(lane->encoded_ids, UT_STAGE_CONTEXT, UT_PB_VARINT, queue_uuid);
    at = ut_pb_store_field(at, UT_STAGE_QUEUE_IID, UT_PB_VARINT, lane_iid(queue_uuid, index));
    lane->encoded_size = (size_t)(at - lane->encoded_ids);
}

/* Copies a short text a word at a time. False where it is not all ASCII, and may need repair. */
static inline bool copy_ascii(char *to, struct ut_text text)
{
    uint64_t word = 0, all = 0;
    if (text.size >= sizeof(word)) {
        const size_t last = text.size - sizeof(word);
        for (size_t done = 0; done < text.size; done += sizeof(word)) {
            memcpy(&word, text.data + UT_MIN(done, last), sizeof(word));
            memcpy(to + UT_MIN(done, last), &word, sizeof(word));
            all |= word;
        }
    } else if (text.size >= sizeof(uint32_t)) {
        uint32_t first, last;
        memcpy(&first, text.data, sizeof(first));
        memcpy(&last, text.data + text.size - sizeof(last), sizeof(last));
        memcpy(to, &first, sizeof(first));
        memcpy(to + text.size - sizeof(last), &last, sizeof(last));
        all = first | last;
    } else {
        for (size_t i = 0; i < text.size; i++)
            all |= (uint8_t)(to[i] = text.data[i]);
    }
    return !(all & UINT64_C(0x8080808080808080));
}

/* Stores all of a short extra but its name and value. The name lies at `extra` + 4, and the value
 * from 2 bytes after the name to `end`. */
static inline char *close_short_extra(char *extra, size_t name_size, char *end)
{
    char *value = extra + 6 + name_size;
    extra[0] = UT_PB_TAG(UT_STAGE_EXTRA, UT_PB_BYTES);
    extra[1] = (char)(end - extra - 2);
    extra[2] = UT_PB_TAG(UT_EXTRA_NAME, UT_PB_BYTES);
    extra[3] = (char)name_size;
    value[-2] = UT_PB_TAG(UT_EXTRA_VALUE, UT_PB_BYTES);
    value[-1] = (char)(end - value);
    return end;
}

__attribute__((always_inline)) static inline char *store_own_extra(char *at, struct ut_text name,
                                                                   uint64_t value)
{
    memcpy(at + 4, name.data, name.size);
    return close_short_extra(at, name.size, ut_digits_decimal(at + 6 + name.size, value));
}

/* Returns the end of the extra, or NULL where it is not short. */
static inline char *store_short_extra(char *at, const struct ut_arg *arg, struct ut_bytes *scratch)
{
    if (arg->name.size > MAX_SHORT_TEXT || !copy_ascii(at + 4, arg->name))
        return NULL;
    char *value = at + 6 + arg->name.size;
    const bool is_unsigned = arg->type == U_TRACE_VALUE_UINT ||
                             (arg->type == U_TRACE_VALUE_INT && arg->number.sint >= 0);
    if (is_unsigned && !arg->notation.conversion)
        return close_short_extra(at, arg->name.size, ut_digits_decimal(value, arg->number.uint));
    const struct ut_text text =
        arg->type == U_TRACE_VALUE_TEXT ? arg->value : ut_arg_text(arg, scratch);
    if (text.size > MAX_SHORT_TEXT || !copy_ascii(value, text))
        return NULL;
    return close_short_extra(at, arg->name.size, value + text.size);
}

/* Perfetto takes a stage's arguments only as text, so this is where numbers are printed. */
static void put_args(struct ut_encoder *encoder, const struct ut_event *event)
{
    struct ut_bytes *out = &encoder->out, *scratch = &encoder->scratch;
    for (uint32_t i = 0; i < event->arg_count; i++) {
        const struct ut_arg *arg = &event->args[i];
        char *room = ut_bytes_room(out, SHORT_EXTRA_ROOM);
        scratch->failed = false;
        const char *end = room ? store_short_extra(room, arg, scratch) : NULL;
        if (UT_LIKELY(end)) {
            out->size += (size_t)(end - room);
        } else {
            size_t extra = ut_pb_open(out, UT_STAGE_EXTRA);
            ut_pb_text(out, UT_EXTRA_NAME, arg->name);
            ut_pb_text(out, UT_EXTRA_VALUE, ut_arg_text(arg, scratch));
            ut_pb_close(out, extra);
        }
        out->failed |= scratch->failed;
    }
}

void ut_put_stage(struct ut_encoder *encoder, struct ut_track_state *state,
                  const struct ut_event *event)
{
    struct ut_bytes *out = &encoder->out;
    bool is_range = event->type == UT_EVENT_RANGE;
    if (!state->queue.overlap)
        state->queue.overlap = calloc(1, sizeof(struct ut_overlap));
    if (!state->queue.overlap) {
        out->failed = true;
        return;
    }
    uint64_t start_ns = ut_overlap_drawn_start(state->queue.overlap, event);
    uint64_t end_ns = is_range ? event->time_ns + event->duration_ns : start_ns;
    struct ut_lane *lane =
        ut_lanes_place(&state->queue.lanes, (struct ut_lane_range){start_ns, end_ns, event->depth});
    if (!lane) {
        out->failed = true;
        return;
    }
    size_t lane_index = (size_t)(lane - state->queue.lanes.lanes);
    if (lane->described_epoch != encoder->epoch) {
        put_lane(encoder, state, event->track, lane_index);
        encode_lane_ids(lane, state->uuid, lane_index);
        lane->described_epoch = encoder->epoch;
    }
    uint32_t name_iid = ut_put_stage_name(encoder, state->sequence, event);

    char *at = ut_bytes_room(out, HEAD_ROOM);
    if (!at)
        return;
    at = ut_pb_store_long_head(at, UT_TRACE_PACKET);
    size_t packet = (size_t)(at - out->data);
    memcpy(at, state->sequence->prefix, sizeof(state->sequence->prefix));
    at += state->sequence->prefix_size;
    at = ut_pb_store_field(at, UT_PACKET_TIMESTAMP, UT_PB_VARINT, start_ns);
    at = ut_pb_store_long_head(at, UT_PACKET_RENDER_STAGE);
    size_t stage = (size_t)(at - out->data);
    /* What changes with every range comes first, so that the rest compresses as one match. */
    if (is_range)
        at = ut_pb_store_field(at, UT_STAGE_DURATION, UT_PB_VARINT, end_ns - start_ns);
    at = ut_pb_store_field(at, UT_STAGE_EVENT_ID, UT_PB_VARINT, ++encoder->stage_count);
    if (event->submission_id)
        at = ut_pb_store_field(at, UT_STAGE_SUBMISSION_ID, UT_PB_VARINT, event->submission_id);
    memcpy(at, lane->encoded_ids, sizeof(lane->encoded_ids));
    at += lane->encoded_size;
    at = ut_pb_store_field(at, UT_STAGE_STAGE_IID, UT_PB_VARINT, name_iid);
    if (event->depth != UT_NO_DEPTH)
        at = store_own_extra(at, UT_TEXT(UT_KEY_STAGE_DEPTH), event->depth);
    if (event->frame != UT_NO_FRAME)
        at = store_own_extra(at, UT_TEXT(UT_KEY_STAGE_FRAME), event->frame);
    if (start_ns != event->time_ns)
        at = store_own_extra(at, UT_TEXT(UT_KEY_STAGE_OVERLAP), start_ns - event->time_ns);
    out->size = (size_t)(at - out->data);
    put_args(encoder, event);
    ut_pb_close_long(out, stage);
    ut_pb_close_long(out, packet);
}
