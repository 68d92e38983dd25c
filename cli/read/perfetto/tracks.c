#include "read/perfetto/tracks.h"

#include "base/hash.h"
#include "read/bounds.h"

/* Longer names of tracks are cut. */
#define MAX_NAME_SIZE ((size_t)4096)

#define ASYNC_TRACK_SALT 0x6173796e63u

/* Unused descriptors are looked for when the state has grown by this much, and by a quarter. */
#define CLEANUP_STEP (8 * UT_MIB)

struct description {
    uint64_t uuid, process_uuid;
    int32_t pid, tid;
    enum ut_track_level level;
    bool is_thread, is_process;
    struct ut_text name, process_name;
};

struct ut_read_descriptor {
    struct description description;
    char *texts; /* what the description's names point into */
    struct ut_read_track *tracks;

    /* Once that sequence of utrace's has cleared its state, it describes the track again before
     * any further event. NULL for another writer. */
    const struct ut_read_sequence *sequence;
    uint32_t clear_count;
    bool was_spared; /* by the last cleanup */

    /* How a counter's values are written. */
    int64_t multiplier; /* 0 stands for 1 */
    bool is_incremental;
};

static void announce(struct ut_trace_reader *reader, const struct ut_read_track *track,
                     enum ut_event_type type)
{
    reader->sink->write(reader->sink, &(struct ut_event){.type = type, .track = &track->track});
}

static void apply_description(struct ut_track *track, const struct description *description)
{
    track->process_uuid = description->process_uuid;
    track->pid = description->pid;
    track->tid = description->tid;
    track->level = description->level;
    track->name = description->name;
    track->process_name = description->process_name;
}

static struct ut_read_descriptor *descriptor_of(struct ut_trace_reader *reader, uint64_t uuid)
{
    struct ut_map *descriptors = &reader->tracks.descriptors;
    struct ut_read_descriptor *descriptor = ut_map_get(descriptors, uuid);
    return descriptor ? descriptor
                      : ut_reader_alloc_in(reader, descriptors, uuid, sizeof(*descriptor));
}

static struct ut_text copy_text(char *to, struct ut_text text)
{
    if (text.size)
        memcpy(to, text.data, text.size);
    return (struct ut_text){to, text.size};
}

static void forget_pid(struct ut_read_tracks *tracks, const struct ut_read_descriptor *descriptor)
{
    const uint32_t pid = (uint32_t)descriptor->description.pid;
    if (ut_map_get(&tracks->processes_by_pid, pid) == descriptor)
        ut_map_remove(&tracks->processes_by_pid, pid);
}

static void describe(struct ut_trace_reader *reader, struct description next,
                     const struct ut_read_sequence *own_sequence)
{
    struct ut_read_descriptor *descriptor = descriptor_of(reader, next.uuid);
    if (!descriptor)
        return;
    descriptor->sequence = own_sequence;
    descriptor->clear_count = own_sequence ? own_sequence->clear_count : 0;
    descriptor->was_spared = false;

    const struct description *known = &descriptor->description;
    next.name = next.name.size ? next.name : known->name;
    next.process_name = next.process_name.size ? next.process_name : known->process_name;
    next.name.size = UT_MIN(next.name.size, MAX_NAME_SIZE);
    next.process_name.size = UT_MIN(next.process_name.size, MAX_NAME_SIZE);
    if (descriptor->texts && next.pid == known->pid && ut_text_equal(next.name, known->name) &&
        ut_text_equal(next.process_name, known->process_name))
        return;

    char *texts = ut_reader_alloc(reader, next.name.size + next.process_name.size + 1);
    if (!texts)
        return;
    next.name = copy_text(texts, next.name);
    next.process_name = copy_text(texts + next.name.size, next.process_name);
    ut_reader_free(reader, descriptor->texts);
    descriptor->texts = texts;
    forget_pid(&reader->tracks, descriptor);
    descriptor->description = next;

    for (struct ut_read_track *track = descriptor->tracks; track; track = track->next) {
        apply_description(&track->track, &next);
        announce(reader, track, UT_EVENT_TRACK_RENAMED);
    }
    if (next.is_process &&
        !ut_map_put(&reader->tracks.processes_by_pid, (uint32_t)next.pid, descriptor))
        ut_input_out_of_memory(reader->input);
}

static void inherit_process(const struct ut_read_tracks *tracks, struct description *child,
                            uint64_t parent_uuid)
{
    const struct ut_read_descriptor *parent =
        parent_uuid ? ut_map_get(&tracks->descriptors, parent_uuid) : NULL;
    if (!parent && child->pid)
        parent = ut_map_get(&tracks->processes_by_pid, (uint32_t)child->pid);
    if (parent) {
        child->pid = child->pid ? child->pid : parent->description.pid;
        child->process_uuid = parent->description.process_uuid;
        child->process_name = parent->description.process_name;
    }
    if (!child->process_uuid)
        child->process_uuid = ut_hash_number((uint32_t)child->pid + UINT64_C(1));
}

static enum ut_track_level level_described_as(struct ut_text text)
{
    if (ut_text_equal(text, UT_TEXT(UT_DESCRIPTION_DRIVER)))
        return UT_LEVEL_DRIVER;
    return ut_text_equal(text, UT_TEXT(UT_DESCRIPTION_INTERPOSER)) ? UT_LEVEL_INTERPOSER
                                                                   : UT_LEVEL_PROGRAM;
}

static void forget_descriptor(struct ut_trace_reader *reader, uint64_t uuid)
{
    struct ut_read_descriptor *descriptor = ut_map_remove(&reader->tracks.descriptors, uuid);
    forget_pid(&reader->tracks, descriptor);
    ut_reader_free(reader, descriptor->texts);
    ut_reader_free(reader, descriptor);
}

/* A queue's ranges may nest across a pause, so it must also stay unused until the next cleanup. */
static bool is_unused(struct ut_read_descriptor *descriptor)
{
    if (!descriptor->sequence || descriptor->clear_count == descriptor->sequence->clear_count)
        return false;
    const bool was_spared = descriptor->was_spared;
    descriptor->was_spared = true;
    for (const struct ut_read_track *track = descriptor->tracks; track; track = track->next) {
        if (track->default_count || track->open_count || track->delayed_count ||
            (track->track.kind == UT_TRACK_QUEUE && !was_spared))
            return false;
    }
    return true;
}

/* A program may make a counter or a named track for each of millions of requests. */
static void forget_unused_descriptors(struct ut_trace_reader *reader)
{
    struct ut_read_tracks *tracks = &reader->tracks;
    const size_t kept_size = tracks->state_size_after_cleanup;
    if (reader->state_size < kept_size + UT_MAX(kept_size / 4, CLEANUP_STEP) || reader->final_sink)
        return;
    for (size_t i = 0; i < tracks->descriptors.capacity; i++) {
        const struct ut_map_slot *slot = &tracks->descriptors.slots[i];
        /* Removing an entry may move another into its slot. */
        for (struct ut_read_descriptor *unused; (unused = slot->value) && is_unused(unused);) {
            while (unused->tracks)
                ut_read_track_end(reader, unused->tracks, false);
            forget_descriptor(reader, slot->key);
        }
    }
    tracks->state_size_after_cleanup = reader->state_size;
}

void ut_read_track_descriptor(struct ut_trace_reader *reader,
                              const struct ut_read_sequence *sequence, struct ut_text message)
{
    struct description next = {0};
    uint64_t parent_uuid = 0;
    struct ut_text counter = {0};
    struct ut_pb_reader pb = ut_pb_reader_of(message);
    for (struct ut_pb_field field; ut_pb_next(&pb, &field);) {
        if (field.number == UT_DESCRIPTOR_UUID) {
            next.uuid = field.value;
        } else if (field.number == UT_DESCRIPTOR_PARENT_UUID) {
            parent_uuid = field.value;
        } else if (field.number == UT_DESCRIPTOR_NAME ||
                   field.number == UT_DESCRIPTOR_STATIC_NAME) {
            next.name = field.bytes;
        } else if (field.number == UT_DESCRIPTOR_DESCRIPTION) {
            next.level = level_described_as(field.bytes);
        } else if (field.number == UT_DESCRIPTOR_COUNTER) {
            counter = field.bytes;
        } else if (field.number == UT_DESCRIPTOR_PROCESS) {
            next.is_process = true;
            next.pid = (int32_t)ut_pb_find(field.bytes, UT_PROCESS_PID).value;
            next.process_name = ut_pb_find(field.bytes, UT_PROCESS_NAME).bytes;
        } else if (field.number == UT_DESCRIPTOR_THREAD) {
            struct ut_text name = ut_pb_find(field.bytes, UT_THREAD_NAME).bytes;
            next.is_thread = true;
            next.pid = (int32_t)ut_pb_find(field.bytes, UT_THREAD_PID).value;
            next.tid = (int32_t)ut_pb_find(field.bytes, UT_THREAD_TID).value;
            next.name = name.size ? name : next.name;
        }
    }
    if (!ut_reader_check(reader, &pb))
        return;
    if (next.is_process)
        next.process_uuid = next.uuid;
    else
        inherit_process(&reader->tracks, &next, parent_uuid);
    describe(reader, next, sequence->is_ours ? sequence : NULL);
    struct ut_read_descriptor *descriptor = counter.size ? descriptor_of(reader, next.uuid) : NULL;
    if (descriptor) {
        descriptor->multiplier =
            (int64_t)ut_pb_find(counter, UT_COUNTER_FIELD_UNIT_MULTIPLIER).value;
        descriptor->is_incremental =
            ut_pb_find(counter, UT_COUNTER_FIELD_IS_INCREMENTAL).value != 0;
    }
    forget_unused_descriptors(reader);
}

double ut_read_counter_value(struct ut_read_track *track, const struct ut_read_sequence *sequence,
                             double written)
{
    const struct ut_read_descriptor *descriptor = track->descriptor;
    const double value =
        descriptor->multiplier > 0 ? written * (double)descriptor->multiplier : written;
    if (!descriptor->is_incremental)
        return value;
    if (track->sum_clear_count != sequence->clear_count)
        track->sum = 0;
    track->sum_clear_count = sequence->clear_count;
    return track->sum += value;
}

void ut_read_describe_queue(struct ut_trace_reader *reader, uint64_t uuid, struct ut_text name,
                            int32_t pid)
{
    struct description next = {.uuid = uuid, .name = name, .pid = pid, .level = UT_LEVEL_DRIVER};
    inherit_process(&reader->tracks, &next, 0);
    describe(reader, next, NULL);
}

bool ut_read_is_thread(const struct ut_trace_reader *reader, uint64_t uuid)
{
    const struct ut_read_descriptor *descriptor = ut_map_get(&reader->tracks.descriptors, uuid);
    return descriptor && descriptor->description.is_thread;
}

bool ut_read_is_loss_track(const struct ut_trace_reader *reader, uint64_t uuid)
{
    const struct ut_read_descriptor *descriptor = ut_map_get(&reader->tracks.descriptors, uuid);
    return descriptor && ut_text_equal(descriptor->description.name, UT_TEXT("utrace losses"));
}

/* Returns a track in which only the index is set. */
static struct ut_read_track *take_track(struct ut_trace_reader *reader)
{
    struct ut_read_tracks *tracks = &reader->tracks;
    struct ut_read_track *track = tracks->spare;
    if (track) {
        tracks->spare = track->next;
        *track = (struct ut_read_track){.track.index = track->track.index};
    } else {
        track = ut_reader_alloc(reader, sizeof(*track));
        if (track)
            track->track.index = tracks->index_count++;
    }
    return track;
}

static struct ut_read_track *start_track(struct ut_trace_reader *reader, uint64_t key,
                                         uint64_t uuid, enum ut_track_kind kind)
{
    struct ut_read_descriptor *descriptor = descriptor_of(reader, uuid);
    struct ut_read_track *track = descriptor ? take_track(reader) : NULL;
    if (!track)
        return NULL;
    if (!ut_map_put(&reader->tracks.by_key, key, track)) {
        ut_reader_free(reader, track);
        ut_input_out_of_memory(reader->input);
        return NULL;
    }
    track->key = key;
    track->track.uuid = uuid;
    track->track.kind = kind;
    apply_description(&track->track, &descriptor->description);
    track->descriptor = descriptor;
    track->next = descriptor->tracks;
    descriptor->tracks = track;
    return track;
}

struct ut_read_track *ut_read_track(struct ut_trace_reader *reader,
                                    const struct ut_read_sequence *sequence, uint64_t uuid,
                                    enum ut_track_kind kind)
{
    uint32_t sequence_id = kind == UT_TRACK_THREAD && sequence->is_ours ? sequence->id : 0;
    struct ut_read_track *track = reader->tracks.last_used;
    if (track && track->track.uuid == uuid && track->track.kind == kind &&
        track->sequence_id == sequence_id)
        return track;

    uint64_t key = ut_hash_number(ut_hash_number(uuid) ^ kind) ^ sequence_id;
    track = ut_map_get(&reader->tracks.by_key, key);
    if (!track)
        track = start_track(reader, key, uuid, kind);
    if (track) {
        track->sequence_id = sequence_id;
        track->track.is_async = kind == UT_TRACK_NAMED && !sequence->is_ours;
    }
    return reader->tracks.last_used = track;
}

struct ut_read_track *ut_read_async_track(struct ut_trace_reader *reader,
                                          const struct ut_read_sequence *sequence,
                                          const struct ut_read_track *of_process)
{
    struct description next = {
        .uuid = ut_hash_number(of_process->track.process_uuid ^ ASYNC_TRACK_SALT),
        .process_uuid = of_process->track.process_uuid,
        .pid = of_process->track.pid,
        .name = UT_TEXT("async"),
        .process_name = of_process->track.process_name,
    };
    describe(reader, next, NULL);
    return ut_read_track(reader, sequence, next.uuid, UT_TRACK_NAMED);
}

void ut_read_track_end(struct ut_trace_reader *reader, struct ut_read_track *track,
                       bool thread_is_gone)
{
    struct ut_read_tracks *tracks = &reader->tracks;
    struct ut_read_descriptor *descriptor = track->descriptor;
    announce(reader, track, UT_EVENT_TRACK_END);
    if (reader->final_sink) /* the events that wait to be sorted point to it */
        return;

    struct ut_read_track **link = &descriptor->tracks;
    while (*link != track)
        link = &(*link)->next;
    *link = track->next;
    ut_map_remove(&tracks->by_key, track->key);
    track->next = tracks->spare;
    tracks->spare = track;
    tracks->last_used = NULL;

    if (thread_is_gone && !descriptor->tracks && !descriptor->description.is_process)
        forget_descriptor(reader, track->track.uuid);
}

void ut_read_tracks_fini(struct ut_trace_reader *reader)
{
    struct ut_read_tracks *tracks = &reader->tracks;
    for (size_t i = 0; i < tracks->by_key.capacity; i++) {
        if (tracks->by_key.slots[i].value)
            announce(reader, tracks->by_key.slots[i].value, UT_EVENT_TRACK_END);
    }
    for (size_t i = 0; i < tracks->descriptors.capacity; i++) {
        struct ut_read_descriptor *descriptor = tracks->descriptors.slots[i].value;
        if (descriptor)
            ut_reader_free(reader, descriptor->texts);
    }
    while (tracks->spare)
        ut_reader_free(reader, take_track(reader));
    ut_reader_free_map(reader, &tracks->by_key);
    ut_reader_free_map(reader, &tracks->descriptors);
    ut_map_fini(&tracks->processes_by_pid);
}
