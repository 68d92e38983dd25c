/* The short path, for nearly all events: a plain scope on a thread that is already described. It
 * stores the bytes that track_events.c would, with no check for room and every length in one byte.
 */
#pragma once

#include "base/escape.h"
#include "perfetto/encode.h"
#include "perfetto/state.h"

/* Keeps a whole packet under 128 bytes. */
#define UT_MAX_SHORT_NAME 88

static inline void ut_short_close(char *message, const char *end)
{
    message[-1] = (char)(end - message);
}

/* Returns the inside of the packet's track event. */
static inline char *ut_short_store_head(char *at, const struct ut_sequence *sequence,
                                        uint64_t delta_ns)
{
    at = ut_pb_store_field(at, UT_TRACE_PACKET, UT_PB_BYTES, 0);
    memcpy(at, sequence->prefix, sizeof(sequence->prefix));
    at = ut_pb_store_field(at + sequence->prefix_size, UT_PACKET_TIMESTAMP, UT_PB_VARINT, delta_ns);
    return ut_pb_store_field(at, UT_PACKET_TRACK_EVENT, UT_PB_BYTES, 0);
}

/* The same, and moves the thread's clock on. */
static inline char *ut_short_open(char *at, struct ut_track_state *state, uint64_t time_ns)
{
    struct ut_sequence *sequence = state->sequence;
    time_ns = UT_MAX(time_ns, state->thread.last_ns);
    uint64_t delta_ns = time_ns - sequence->clock_ns;
    sequence->clock_ns = state->thread.last_ns = time_ns;
    return ut_short_store_head(at, sequence, delta_ns);
}

static inline bool ut_short_has(const struct ut_sequence *sequence, enum ut_table table,
                                struct ut_name name)
{
    return name.id < UT_FIRST_OWN_IID && ut_sequence_has(sequence, table, name.id);
}

static inline bool ut_short_can_begin(const struct ut_sequence *sequence,
                                      const struct ut_event *event)
{
    if ((event->flow_id | event->submission_id | event->arg_count | event->role) ||
        (event->format.text.size && !ut_short_has(sequence, UT_TABLE_STRINGS, event->format)))
        return false;
    if (event->name.id)
        return ut_short_has(sequence, UT_TABLE_EVENT_NAMES, event->name);
    return event->name.text.size && event->name.text.size <= UT_MAX_SHORT_NAME &&
           ut_utf8_is_valid(event->name.text);
}

static inline char *ut_short_store_begin(char *at, bool has_category)
{
    at = ut_pb_store_field(at, UT_TRACK_EVENT_TYPE, UT_PB_VARINT, UT_TYPE_BEGIN);
    if (has_category)
        at = ut_pb_store_field(at, UT_TRACK_EVENT_CATEGORY_IID, UT_PB_VARINT, UT_IID_CATEGORY);
    return at;
}

static inline char *ut_short_begin(char *at, const struct ut_event *event, bool has_category)
{
    at = ut_short_store_begin(at, has_category);
    if (event->name.id) {
        at = ut_pb_store_field(at, UT_TRACK_EVENT_NAME_IID, UT_PB_VARINT, event->name.id);
    } else {
        at = ut_pb_store_field(at, UT_TRACK_EVENT_NAME, UT_PB_BYTES, event->name.text.size);
        at = mempcpy(at, event->name.text.data, event->name.text.size);
    }
    if (event->format.text.size) {
        char *annotation = ut_pb_store_field(at, UT_TRACK_EVENT_ANNOTATION, UT_PB_BYTES, 0);
        at = ut_pb_store_field(annotation, UT_ANNOTATION_NAME_IID, UT_PB_VARINT, UT_IID_KEY_FORMAT);
        at = ut_pb_store_field(at, UT_ANNOTATION_STRING_IID, UT_PB_VARINT, event->format.id);
        ut_short_close(annotation, at);
    }
    return at;
}

/* The state of `track`, or NULL where its events cannot take the short path now. */
static inline struct ut_track_state *ut_short_state(const struct ut_encoder *encoder,
                                                    const struct ut_track *track)
{
    if (track->index >= encoder->track_capacity)
        return NULL;
    struct ut_track_state *state = &encoder->tracks[track->index];
    return state->described_epoch != encoder->epoch || !state->sequence->is_for_thread ||
                   state->thread.dropped_levels || state->thread.dropped_deep
               ? NULL
               : state;
}

/* `out` must have room for 256 bytes. False, with nothing done, where the event needs more. */
static inline bool ut_put_short_scope(struct ut_encoder *encoder, const struct ut_event *event)
{
    struct ut_track_state *state = ut_short_state(encoder, event->track);
    if (!state)
        return false;

    char *packet = encoder->out.data + encoder->out.size;
    char *inside, *end;
    if (event->type == UT_EVENT_END && state->thread.depth > state->thread.results.depth) {
        state->thread.depth--;
        inside = ut_short_open(packet, state, event->time_ns);
        end = ut_pb_store_field(inside, UT_TRACK_EVENT_TYPE, UT_PB_VARINT, UT_TYPE_END);
    } else if (event->type == UT_EVENT_BEGIN && ut_short_can_begin(state->sequence, event)) {
        state->thread.depth++;
        encoder->events_in_out++;
        inside = ut_short_open(packet, state, event->time_ns);
        end = ut_short_begin(inside, event, encoder->is_daemon);
    } else {
        return false;
    }
    ut_short_close(inside, end);
    ut_short_close(packet + 2, end);
    encoder->out.size += (size_t)(end - packet);
    return true;
}

/* Does what ut_put_short_scope() would for each edge, until `out` has `limit` bytes. Returns how
 * many it took. It works on local copies, since every byte that it stores could alias the
 * originals. */
static inline size_t ut_put_plain_edges(struct ut_encoder *encoder, const struct ut_track *track,
                                        const struct ut_plain_edge *edges, size_t count,
                                        size_t limit)
{
    struct ut_track_state *state = ut_short_state(encoder, track);
    if (!state)
        return 0;
    const struct ut_sequence sequence = *state->sequence;
    const bool has_category = encoder->is_daemon;
    const uint32_t results_depth = state->thread.results.depth;
    uint64_t clock_ns = sequence.clock_ns, last_ns = state->thread.last_ns;
    uint32_t depth = state->thread.depth;
    char *at = encoder->out.data + encoder->out.size;
    const char *end = encoder->out.data + limit;

    size_t taken = 0;
    for (; taken < count && at < end; taken++) {
        const struct ut_name *name = edges[taken].name;
        const uint32_t iid = name ? name->id : 0;
        if (name ? !iid || !ut_short_has(&sequence, UT_TABLE_EVENT_NAMES, *name)
                 : depth <= results_depth)
            break;
        last_ns = UT_MAX(edges[taken].time_ns, last_ns);
        char *packet = at, *inside = ut_short_store_head(at, &sequence, last_ns - clock_ns);
        clock_ns = last_ns;
        if (name) {
            depth++;
            at = ut_pb_store_field(ut_short_store_begin(inside, has_category),
                                   UT_TRACK_EVENT_NAME_IID, UT_PB_VARINT, iid);
        } else {
            depth--;
            at = ut_pb_store_field(inside, UT_TRACK_EVENT_TYPE, UT_PB_VARINT, UT_TYPE_END);
        }
        ut_short_close(inside, at);
        ut_short_close(packet + 2, at);
    }
    /* The begins and the ends add up to `taken`, and differ by the change in depth. */
    encoder->events_in_out += (taken + depth - state->thread.depth) / 2;
    encoder->out.size = (size_t)(at - encoder->out.data);
    state->sequence->clock_ns = clock_ns;
    state->thread.last_ns = last_ns;
    state->thread.depth = depth;
    return taken;
}
