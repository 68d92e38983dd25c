#include "perfetto/tracks.h"

#include <stdlib.h>

#include "base/hash.h"
#include "perfetto/encode.h"
#include "perfetto/track_events.h"

#define READER_TRACK_SIZE 256
#define LOSS_TRACK_SALT 0x6c6f73736573u

/* This value matches no epoch, which restarts the sequence. It is not 0, which means never used. */
#define ENDED_EPOCH UINT64_MAX

/* A thread that cannot have a sequence of its own uses the shared one, at twice the size. */
static struct ut_sequence *take_sequence(struct ut_encoder *encoder, uint64_t thread_uuid)
{
    struct ut_sequence *sequence = encoder->unused_sequences;
    if (sequence) {
        encoder->unused_sequences = sequence->next_unused;
    } else {
        if (encoder->sequence_count < encoder->transport->max_sequences)
            sequence = malloc(sizeof(*sequence));
        if (!sequence)
            return &encoder->shared;
        ut_sequence_init(sequence, UT_FIRST_SEQUENCE + encoder->sequence_count++,
                         encoder->is_daemon);
    }
    sequence->is_for_thread = true;
    sequence->default_track = thread_uuid;
    return sequence;
}

struct ut_track_state *ut_track_state_get(struct ut_encoder *encoder, const struct ut_track *track)
{
    if (!UT_ARRAY_RESERVE(encoder->tracks, encoder->track_capacity, (size_t)track->index + 1))
        return NULL;
    struct ut_track_state *state = &encoder->tracks[track->index];
    if (!state->sequence) {
        bool is_thread = track->kind == UT_TRACK_THREAD;
        state->sequence = is_thread ? take_sequence(encoder, track->uuid) : &encoder->shared;
        state->uuid = track->uuid;
        state->kind = track->kind;
        encoder->new_tracks_size += READER_TRACK_SIZE + track->name.size;
    }
    return state;
}

void ut_track_state_release(struct ut_encoder *encoder, struct ut_track_state *state)
{
    struct ut_sequence *sequence = state->sequence;
    if (!sequence)
        return;
    if (sequence->is_for_thread) {
        sequence->epoch = sequence->epoch ? ENDED_EPOCH : 0;
        sequence->next_unused = encoder->unused_sequences;
        encoder->unused_sequences = sequence;
    }
    if (state->kind == UT_TRACK_THREAD) {
        ut_results_fini(&state->thread.results);
    } else if (state->kind == UT_TRACK_NAMED) {
        ut_named_track_fini(&state->named);
        ut_results_fini(&state->named_results);
    } else if (state->kind == UT_TRACK_QUEUE) {
        ut_lanes_fini(&state->queue.lanes);
        free(state->queue.overlap);
    }
    memset(state, 0, sizeof(*state));
}

void ut_put_sequence_start(struct ut_encoder *encoder, struct ut_sequence *sequence)
{
    if (sequence->epoch != encoder->epoch)
        ut_sequence_start(sequence, &encoder->out, encoder->epoch);
}

static void put_name(struct ut_bytes *out, uint32_t field, struct ut_text name)
{
    if (name.size)
        ut_pb_text(out, field, name);
}

static void put_process(struct ut_bytes *out, const struct ut_sequence *sequence,
                        const struct ut_track *track)
{
    size_t packet = ut_sequence_open_packet(sequence, out);
    size_t descriptor = ut_pb_open(out, UT_PACKET_TRACK_DESCRIPTOR);
    ut_pb_uint(out, UT_DESCRIPTOR_UUID, track->process_uuid);
    size_t process = ut_pb_open(out, UT_DESCRIPTOR_PROCESS);
    ut_pb_uint(out, UT_PROCESS_PID, (uint64_t)track->pid);
    put_name(out, UT_PROCESS_NAME, track->process_name);
    ut_pb_close(out, process);
    ut_pb_close(out, descriptor);
    ut_pb_close(out, packet);
}

static void put_descriptors(struct ut_bytes *out, const struct ut_sequence *sequence,
                            const struct ut_track *track)
{
    put_process(out, sequence, track);
    if (track->kind == UT_TRACK_PROCESS)
        return;

    size_t packet = ut_sequence_open_packet(sequence, out);
    size_t descriptor = ut_pb_open(out, UT_PACKET_TRACK_DESCRIPTOR);
    ut_pb_uint(out, UT_DESCRIPTOR_UUID, track->uuid);
    ut_pb_uint(out, UT_DESCRIPTOR_PARENT_UUID, track->process_uuid);
    if (track->kind == UT_TRACK_THREAD) {
        size_t thread = ut_pb_open(out, UT_DESCRIPTOR_THREAD);
        ut_pb_uint(out, UT_THREAD_PID, (uint64_t)track->pid);
        ut_pb_uint(out, UT_THREAD_TID, (uint64_t)track->tid);
        put_name(out, UT_THREAD_NAME, track->name);
        ut_pb_close(out, thread);
    } else {
        put_name(out, UT_DESCRIPTOR_NAME, track->name);
    }
    if (track->kind == UT_TRACK_QUEUE && track->level != UT_LEVEL_PROGRAM)
        ut_pb_text(out, UT_DESCRIPTOR_DESCRIPTION,
                   track->level == UT_LEVEL_DRIVER ? UT_TEXT(UT_DESCRIPTION_DRIVER)
                                                   : UT_TEXT(UT_DESCRIPTION_INTERPOSER));
    if (track->kind == UT_TRACK_COUNTER)
        ut_pb_close(out, ut_pb_open(out, UT_DESCRIPTOR_COUNTER));
    ut_pb_close(out, descriptor);
    ut_pb_close(out, packet);
}

static void put_new_notes(struct ut_encoder *encoder, struct ut_track_state *state,
                          const struct ut_event *event)
{
    const struct ut_track *track = event->track;
    const unsigned notes = track->notes & ~state->marked_notes;
    if (track->clock_estimated && !state->marked_estimated)
        ut_put_note(encoder, state, event->time_ns, UT_MARK_ESTIMATED_CLOCK, "GPU clock estimated");
    if (notes & UT_NOTE_WRONG_PERIOD)
        ut_put_note(encoder, state, event->time_ns, UT_MARK_WRONG_PERIOD, "GPU clock period wrong");
    if (notes & UT_NOTE_SERIALIZED)
        ut_put_note(encoder, state, event->time_ns, UT_MARK_SERIALIZED,
                    "GPU drained between ranges");
    if (notes & UT_NOTE_TILED)
        ut_put_note(encoder, state, event->time_ns, UT_MARK_TILED,
                    "Render passes timed as a whole");
    if (notes & UT_NOTE_TRANSLATED)
        ut_put_note(encoder, state, event->time_ns, UT_MARK_TRANSLATED, "The work of another API");
    state->marked_estimated = track->clock_estimated;
    state->marked_notes = track->notes;
}

void ut_put_track(struct ut_encoder *encoder, struct ut_track_state *state,
                  const struct ut_event *event)
{
    if (state->described_epoch != encoder->epoch) {
        state->described_epoch = encoder->epoch;
        state->marked_estimated = false;
        state->marked_notes = 0;
        ut_put_sequence_start(encoder, state->sequence);
        put_descriptors(&encoder->out, state->sequence, event->track);
    }
    if (state->kind == UT_TRACK_QUEUE && (state->marked_notes != event->track->notes ||
                                          state->marked_estimated != event->track->clock_estimated))
        put_new_notes(encoder, state, event);
}

void ut_put_loss_track(struct ut_encoder *encoder, struct ut_track_state *state,
                       const struct ut_track *track)
{
    struct ut_track losses = *track;
    losses.kind = UT_TRACK_NAMED;
    losses.uuid = ut_hash_number(track->process_uuid ^ LOSS_TRACK_SALT);
    losses.name = UT_TEXT("utrace losses");
    *state = (struct ut_track_state){
        .sequence = &encoder->shared, .uuid = losses.uuid, .kind = losses.kind};
    ut_put_sequence_start(encoder, state->sequence);
    put_descriptors(&encoder->out, state->sequence, &losses);
}
