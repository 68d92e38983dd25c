/* GpuRenderStageEvent packets, and the lanes that they lie on. */
#include "base/digits.h"
#include "base/hash.h"
#include "perfetto/encode.h"
#include "perfetto/packets.h"

#define MAX_QUEUE_TITLES 4096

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

static void put_extra(struct ut_bytes *out, struct ut_text name, struct ut_text value)
{
    size_t extra = ut_pb_open(out, UT_STAGE_EXTRA);
    ut_pb_text(out, UT_EXTRA_NAME, name);
    ut_pb_text(out, UT_EXTRA_VALUE, value);
    ut_pb_close(out, extra);
}

static void put_extra_number(struct ut_bytes *out, struct ut_text name, uint32_t value)
{
    char digits[UT_DIGITS_ROOM];
    const char *end = ut_digits_decimal(digits, value);
    put_extra(out, name, (struct ut_text){digits, (size_t)(end - digits)});
}

static void put_extras(struct ut_bytes *out, struct ut_bytes *scratch, const struct ut_event *event)
{
    if (event->depth != UT_NO_DEPTH)
        put_extra_number(out, UT_TEXT(UT_KEY_STAGE_DEPTH), event->depth);
    if (event->frame != UT_NO_FRAME)
        put_extra_number(out, UT_TEXT(UT_KEY_STAGE_FRAME), event->frame);
    for (uint32_t i = 0; i < event->arg_count; i++)
        put_extra(out, event->args[i].name, ut_arg_text(&event->args[i], scratch));
}

void ut_put_stage(struct ut_encoder *encoder, struct ut_track_state *state,
                  const struct ut_event *event)
{
    struct ut_bytes *out = &encoder->out;
    bool is_range = event->type == UT_EVENT_RANGE;
    uint64_t end_ns = event->time_ns + (is_range ? event->duration_ns : 0);
    struct ut_lane *lane =
        ut_lanes_place(&state->queue.lanes, (struct ut_span){event->time_ns, end_ns, event->depth});
    if (!lane) {
        out->failed = true;
        return;
    }
    size_t lane_index = (size_t)(lane - state->queue.lanes.lanes);
    if (lane->described_epoch != encoder->epoch)
        put_lane(encoder, state, event->track, lane_index);
    lane->described_epoch = encoder->epoch;
    uint32_t name = ut_put_interned(encoder, state->sequence, UT_TABLE_STAGE_NAMES, event->name);

    size_t packet = ut_sequence_open_timed(state->sequence, out, event->time_ns);
    size_t stage = ut_pb_open(out, UT_PACKET_RENDER_STAGE);
    ut_pb_uint(out, UT_STAGE_EVENT_ID, ++encoder->stage_count);
    if (is_range)
        ut_pb_uint(out, UT_STAGE_DURATION, event->duration_ns);
    ut_pb_uint(out, UT_STAGE_CONTEXT, state->uuid);
    ut_pb_uint(out, UT_STAGE_QUEUE_IID, lane_iid(state->uuid, lane_index));
    ut_pb_uint(out, UT_STAGE_STAGE_IID, name);
    if (event->submission_id)
        ut_pb_uint(out, UT_STAGE_SUBMISSION_ID, event->submission_id);
    put_extras(out, &encoder->scratch, event);
    ut_pb_close(out, stage);
    ut_pb_close(out, packet);
}
