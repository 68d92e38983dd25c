/* Decides which events are written, keeps scopes balanced, and passes blocks to the transport. */
#include "perfetto/encoder.h"

#include <errno.h>
#include <stdlib.h>

#include "base/log.h"
#include "perfetto/short_path.h"
#include "perfetto/stages.h"
#include "perfetto/track_events.h"
#include "perfetto/tracks.h"

enum {
    /* Large enough to hide the system call, and small enough to stay in the cache. */
    BLOCK_SIZE = 128 << 10,
    /* Kept free beyond a block, so that ending a scope needs no allocation. */
    SPARE_SIZE = 32 << 10,
    MAX_OWN_IID_MEMORY = 1 << 20,
    /* Clearing the state then lets a reader forget the tracks that are not used again. */
    MAX_NEW_TRACKS_SIZE = 4 << 20,
    TRACKED_LEVELS = 64,
};

static struct ut_encoder *encoder_of(struct ut_sink *sink)
{
    return UT_CONTAINER_OF(sink, struct ut_encoder, sink);
}

static void invalidate_state(struct ut_encoder *encoder)
{
    encoder->epoch++;
    encoder->new_tracks_size = 0;
    ut_intern_fini(&encoder->own_iids);
}

static void send_packets(struct ut_encoder *encoder, bool is_flush)
{
    struct ut_bytes *out = &encoder->out;
    struct ut_transport *transport = encoder->transport;
    ssize_t taken = encoder->error ? 0 : transport->write(transport, ut_bytes_text(out), is_flush);
    if (taken < 0) {
        encoder->error = (int)taken;
        encoder->losses.count += encoder->events_in_out;
        transport->wants_fresh_state = true; /* the new epoch also turns the short path off */
        taken = (ssize_t)out->size;
    }
    out->size -= (size_t)taken;
    if (!out->size)
        encoder->events_in_out = 0;
    else if (taken)
        memmove(out->data, out->data + taken, out->size);
    if (transport->wants_fresh_state)
        invalidate_state(encoder);
    transport->wants_fresh_state = false;
}

static bool has_room(const struct ut_encoder *encoder)
{
    return !encoder->error && encoder->out.size < BLOCK_SIZE;
}

/* Keeps what was written since `start`, or removes it if any of it failed. */
static bool commit(struct ut_encoder *encoder, size_t start)
{
    if (UT_LIKELY(!encoder->out.failed))
        return true;
    UT_LOG_ONCE("out of memory; events are being dropped");
    encoder->out.failed = false;
    encoder->out.size = start;
    invalidate_state(encoder);
    return false;
}

static void put_event(struct ut_encoder *encoder, struct ut_track_state *state,
                      const struct ut_event *event)
{
    bool is_count = event->type == UT_EVENT_LOSS || event->type == UT_EVENT_UNMATCHED;
    struct ut_track_state losses;
    if (is_count && event->track->kind != UT_TRACK_QUEUE) {
        state = &losses;
        ut_put_loss_track(encoder, state, event->track);
    } else {
        ut_put_track(encoder, state, event);
    }

    if (event->type == UT_EVENT_COUNTER)
        ut_put_counter(encoder, state, event);
    else if (is_count || event->type == UT_EVENT_FRAME || event->type == UT_EVENT_HANG)
        ut_put_mark(encoder, state, event);
    else if (state->kind == UT_TRACK_QUEUE)
        ut_put_stage(encoder, state, event);
    else
        ut_put_slice(encoder, state, event);
}

/* How many of the program's events are lost if this event is dropped. */
static uint64_t loss_count_of(const struct ut_event *event)
{
    return event->type == UT_EVENT_LOSS ? event->count : event->type != UT_EVENT_UNMATCHED;
}

static bool drop(struct ut_encoder *encoder, const struct ut_event *event)
{
    encoder->losses.count += loss_count_of(event);
    encoder->losses.time_ns = event->time_ns;
    return false;
}

static bool write_or_drop(struct ut_encoder *encoder, struct ut_track_state *state,
                          const struct ut_event *event)
{
    if (!has_room(encoder))
        return drop(encoder, event);
    size_t start = encoder->out.size;
    put_event(encoder, state, event);
    if (!commit(encoder, start))
        return drop(encoder, event);
    encoder->events_in_out += loss_count_of(event);
    return true;
}

static bool write_end_with(struct ut_encoder *encoder, struct ut_track_state *state,
                           uint64_t time_ns, const struct ut_arg *results, uint32_t result_count)
{
    size_t start = encoder->out.size;
    ut_put_sequence_start(encoder, state->sequence);
    ut_put_end(encoder, state, time_ns, results, result_count);
    return commit(encoder, start);
}

/* An end is written even where there is no room, since its begin was. */
static void write_end(struct ut_encoder *encoder, struct ut_track_state *state, uint64_t time_ns)
{
    if (!encoder->error)
        write_end_with(encoder, state, time_ns, NULL, 0);
}

/* Results that do not fit count as a lost event, and the end goes without them. */
static void write_end_and_results(struct ut_encoder *encoder, struct ut_track_state *state,
                                  uint64_t time_ns, const struct ut_arg *results, uint32_t count)
{
    if (count && has_room(encoder) && write_end_with(encoder, state, time_ns, results, count))
        return;
    encoder->losses.count += count != 0;
    write_end(encoder, state, time_ns);
}

static void add_results(struct ut_encoder *encoder, struct ut_track_state *state,
                        const struct ut_event *event)
{
    bool is_kept = true;
    if (state->kind == UT_TRACK_THREAD && state->thread.depth && !state->thread.dropped_deep)
        is_kept = ut_results_add(&state->thread.results, state->thread.depth, event->args,
                                 event->arg_count);
    else if (state->kind == UT_TRACK_NAMED && state->named.count)
        is_kept = ut_results_add(&state->named_results, (uint32_t)state->named.count, event->args,
                                 event->arg_count);
    if (!is_kept)
        drop(encoder, event);
}

static void begin_scope(struct ut_encoder *encoder, struct ut_track_state *state,
                        const struct ut_event *event)
{
    if (state->thread.dropped_deep ? drop(encoder, event) : write_or_drop(encoder, state, event))
        state->thread.depth++;
    else if (state->thread.depth < TRACKED_LEVELS)
        state->thread.dropped_levels |= UINT64_C(1) << state->thread.depth++;
    else
        state->thread.dropped_deep++;
}

static void end_scope(struct ut_encoder *encoder, struct ut_track_state *state, uint64_t time_ns)
{
    if (state->thread.dropped_deep) {
        state->thread.dropped_deep--;
    } else if (state->thread.depth) {
        struct ut_arg results[UT_MAX_RESULTS];
        uint32_t count = ut_results_take(&state->thread.results, state->thread.depth, results);
        uint32_t level = --state->thread.depth;
        uint64_t bit = level < TRACKED_LEVELS ? UINT64_C(1) << level : 0;
        bool was_dropped = state->thread.dropped_levels & bit;
        state->thread.dropped_levels &= ~bit;
        if (!was_dropped)
            write_end_and_results(encoder, state, time_ns, results, count);
    }
}

static void write_edge(struct ut_encoder *encoder, struct ut_track_state *state,
                       const struct ut_event *event)
{
    struct ut_edge edge = {.time_ns = event->time_ns, .is_end = event->type == UT_EVENT_END};
    if (!edge.is_end)
        edge.is_dropped = ut_named_track_reserve(&state->named)
                              ? !write_or_drop(encoder, state, event)
                              : !drop(encoder, event);
    struct ut_arg results[UT_MAX_RESULTS];
    const uint32_t depth = (uint32_t)state->named.count;
    const uint32_t count =
        edge.is_end && depth ? ut_results_take(&state->named_results, depth, results) : 0;
    struct ut_edge partner;
    if (ut_named_track_pair(&state->named, edge, &partner) && !edge.is_dropped &&
        !partner.is_dropped)
        write_end_and_results(encoder, state, UT_MAX(edge.time_ns, partner.time_ns), results,
                              count);
}

static void write_on_track(struct ut_encoder *encoder, struct ut_track_state *state,
                           const struct ut_event *event)
{
    bool is_edge = event->type == UT_EVENT_BEGIN || event->type == UT_EVENT_END;
    if (event->type == UT_EVENT_ARGS)
        add_results(encoder, state, event);
    else if (is_edge && state->kind == UT_TRACK_NAMED)
        write_edge(encoder, state, event);
    else if (!is_edge)
        write_or_drop(encoder, state, event);
    else if (state->kind == UT_TRACK_THREAD && event->type == UT_EVENT_BEGIN)
        begin_scope(encoder, state, event);
    else if (state->kind == UT_TRACK_THREAD)
        end_scope(encoder, state, event->time_ns);
}

/* A queue is described with its next event instead, since the mark of its clock needs a time. */
static void rename_track(struct ut_encoder *encoder, struct ut_track_state *state,
                         const struct ut_event *event)
{
    state->described_epoch = 0;
    if (state->kind == UT_TRACK_QUEUE || !has_room(encoder))
        return;
    size_t start = encoder->out.size;
    ut_put_track(encoder, state, event);
    commit(encoder, start);
}

static void write_own_losses(struct ut_encoder *encoder)
{
    struct ut_losses losses = encoder->losses;
    if (!losses.count || !has_room(encoder))
        return;
    encoder->losses.count = 0;
    struct ut_track process = {
        .kind = UT_TRACK_PROCESS, .process_uuid = losses.process_uuid, .pid = losses.pid};
    struct ut_event loss = {
        .type = UT_EVENT_LOSS, .track = &process, .time_ns = losses.time_ns, .count = losses.count};
    write_or_drop(encoder, NULL, &loss);
}

static __attribute__((noinline)) void write_any(struct ut_encoder *encoder,
                                                const struct ut_event *event)
{
    const struct ut_track *track = event->track;
    if (event->type == UT_EVENT_TRACK_END) {
        if (track->index < encoder->track_capacity)
            ut_track_state_release(encoder, &encoder->tracks[track->index]);
        return;
    }
    if (event->type == UT_EVENT_LOSS && encoder->transport->skips_loss_events)
        return;
    if (encoder->out.size >= BLOCK_SIZE)
        send_packets(encoder, false);
    if (encoder->own_iids.memory > MAX_OWN_IID_MEMORY ||
        encoder->new_tracks_size > MAX_NEW_TRACKS_SIZE)
        invalidate_state(encoder);
    encoder->losses.process_uuid = track->process_uuid;
    encoder->losses.pid = track->pid;

    struct ut_track_state *state = ut_track_state_get(encoder, track);
    if (event->type == UT_EVENT_TRACK_RENAMED) {
        if (state)
            rename_track(encoder, state, event);
        return;
    }
    write_own_losses(encoder);
    if (state)
        write_on_track(encoder, state, event);
    else if (event->type != UT_EVENT_END)
        drop(encoder, event);
}

static void encoder_write(struct ut_sink *sink, const struct ut_event *event)
{
    struct ut_encoder *encoder = encoder_of(sink);
    if (UT_UNLIKELY(encoder->out.size >= BLOCK_SIZE || !ut_put_short_scope(encoder, event)))
        write_any(encoder, event);
}

static size_t write_plain_edges(struct ut_sink *sink, const struct ut_track *thread,
                                const struct ut_plain_edge *edges, size_t count)
{
    return ut_put_plain_edges(encoder_of(sink), thread, edges, count, BLOCK_SIZE);
}

static int encoder_flush(struct ut_sink *sink)
{
    struct ut_encoder *encoder = encoder_of(sink);
    send_packets(encoder, true);
    if (encoder->losses.count && has_room(encoder)) {
        write_own_losses(encoder);
        send_packets(encoder, true);
    }
    return encoder->error;
}

static void note_backlog(struct ut_sink *sink)
{
    struct ut_transport *transport = encoder_of(sink)->transport;
    if (transport->note_backlog)
        transport->note_backlog(transport);
}

static void end_open_scopes(struct ut_encoder *encoder, struct ut_track_state *state,
                            uint64_t end_ns)
{
    while (state->kind == UT_TRACK_THREAD && state->thread.depth)
        end_scope(encoder, state, end_ns);
    if (state->kind != UT_TRACK_NAMED)
        return;
    size_t open = 0;
    for (size_t i = 0; i < state->named.count; i++) {
        const struct ut_edge *edge = &state->named.edges[i];
        if (!edge->is_end && !edge->is_dropped) {
            end_ns = UT_MAX(end_ns, edge->time_ns);
            open++;
        }
    }
    while (open--)
        write_end(encoder, state, end_ns);
}

static int destroy(struct ut_encoder *encoder)
{
    for (size_t i = 0; i < encoder->track_capacity; i++)
        ut_track_state_release(encoder, &encoder->tracks[i]);
    for (struct ut_sequence *sequence; (sequence = encoder->unused_sequences);) {
        encoder->unused_sequences = sequence->next_unused;
        ut_sequence_fini(sequence);
        free(sequence);
    }
    ut_sequence_fini(&encoder->shared);
    ut_intern_fini(&encoder->own_iids);
    ut_map_fini(&encoder->queue_titles);
    ut_bytes_fini(&encoder->scratch);
    ut_bytes_fini(&encoder->out);
    free(encoder->tracks);
    int error = encoder->transport->close(encoder->transport);
    free(encoder);
    return error;
}

static int encoder_close(struct ut_sink *sink, uint64_t end_ns)
{
    struct ut_encoder *encoder = encoder_of(sink);
    for (size_t i = 0; end_ns != UT_LEAVE_OPEN && i < encoder->track_capacity; i++)
        end_open_scopes(encoder, &encoder->tracks[i], end_ns);
    encoder->transport->is_closing = true;
    int error = encoder_flush(sink);
    if (!error && encoder->out.size)
        error = -ETIMEDOUT;
    int close_error = destroy(encoder);
    return error ? error : close_error;
}

struct ut_sink *ut_encoder_create(struct ut_transport *transport)
{
    struct ut_encoder *encoder = malloc(sizeof(*encoder));
    if (!encoder) {
        transport->close(transport);
        return NULL;
    }
    *encoder = (struct ut_encoder){
        .sink = {encoder_write, encoder_flush, encoder_close, note_backlog, write_plain_edges},
        .transport = transport,
        .is_daemon = transport->is_daemon,
        .epoch = 1,
        .sequence_count = 1,
    };
    ut_sequence_init(&encoder->shared, UT_FIRST_SEQUENCE, transport->is_daemon);
    if (!ut_bytes_room(&encoder->out, BLOCK_SIZE + SPARE_SIZE)) {
        destroy(encoder);
        return NULL;
    }
    /* This gives even a trace with no events its format version. */
    ut_put_sequence_start(encoder, &encoder->shared);
    return &encoder->sink;
}

struct ut_losses ut_encoder_losses(struct ut_sink *sink)
{
    return encoder_of(sink)->losses;
}

void ut_encoder_note_incomplete(struct ut_sink *sink)
{
    encoder_of(sink)->transport->is_incomplete = true;
}

void ut_encoder_inherit_losses(struct ut_sink *sink, struct ut_losses losses)
{
    encoder_of(sink)->losses = losses;
}
