/* The state that the parts of the Perfetto reader share. A function that meets a fault refuses the
 * input, which stops the reader before the next packet. */
#pragma once

#include "base/intern.h"
#include "base/map.h"
#include "perfetto/decode.h"
#include "perfetto/fields.h"
#include "read/arg_list.h"
#include "read/format.h"
#include "read/order/slices.h"
#include "read/order/window.h"

enum ut_read_table {
    UT_TABLE_CATEGORY,
    UT_TABLE_EVENT_NAME,
    UT_TABLE_ANNOTATION_NAME,
    UT_TABLE_ANNOTATION_STRING,
    UT_TABLE_SPECIFICATION,
    UT_TABLE_CONTEXT,
    UT_TABLE_STAGE_SCHEMA, /* by the stage's iid */
    UT_TABLE_COUNT,
};

struct ut_read_clocks {
    struct ut_map by_id;
    struct ut_read_clock *last_used;
};

struct ut_read_sequence {
    uint32_t id;
    bool has_state;       /* no packet was lost since the state was last cleared */
    bool is_ours;         /* utrace wrote it */
    bool has_events;      /* of kinds that this reader passes on */
    uint32_t clear_count; /* how often its state was cleared */
    uint64_t latest_ns;   /* of another writer's track events */
    uint32_t default_clock;
    uint64_t default_uuid;
    struct ut_read_track *default_track; /* NULL until an event needs it */
    struct ut_read_clocks clocks;
    struct ut_map tables[UT_TABLE_COUNT];
};

/* What an event's decoder needs to know of the packet around it. */
struct ut_read_packet {
    struct ut_read_sequence *sequence;
    uint64_t time_ns;
    int32_t pid; /* 0 unless the daemon wrote the file */
};

struct ut_read_tracks {
    struct ut_map descriptors, processes_by_pid, by_key;
    struct ut_read_track *last_used, *spare;
    uint32_t index_count;
    size_t state_size_after_cleanup;
};

struct ut_trace_reader {
    struct ut_input *input;
    struct ut_sink *sink;
    bool wants_args;
    bool (*wants_arg)(struct ut_text name);
    uint64_t packet_offset;
    size_t state_size;
    bool
        is_from_utrace; /* at least in part, which lifts limits: whatever utrace writes, it reads */

    struct ut_map sequences;
    struct ut_read_sequence *last_sequence;
    struct ut_read_clocks global_clocks;
    struct ut_read_tracks tracks;
    struct ut_map indexed_specifications;
    struct ut_intern names;

    /* See ordering.h. `final_sink` is NULL until another writer's first slice. */
    struct ut_sorting_window delayed;
    struct ut_slices slices;
    struct ut_sink sorting_sink, *final_sink;

    uint64_t lost_events, late_events;
    int64_t unended_files; /* utrace's start marks less its end marks; files can be concatenated */
    struct ut_event event; /* kept, since clearing one for every packet is slow */
    struct ut_arg_list args;
};

/* Refuses the trace with "the packet at byte N" and `cause`. Returns false. */
bool ut_reader_fail(struct ut_trace_reader *reader, const char *cause);

/* Call after walking a message. False, after refusing the trace, where it was malformed. */
static inline bool ut_reader_check(struct ut_trace_reader *reader, const struct ut_pb_reader *pb)
{
    return UT_LIKELY(!pb->malformed) || ut_reader_fail(reader, "is damaged");
}

/* The largest packet, also once it is unpacked. */
static inline size_t ut_reader_packet_limit(const struct ut_trace_reader *reader)
{
    return reader->is_from_utrace ? UT_LIMIT_OWN_PACKET : UT_LIMIT_PACKET;
}

/* Refuses the trace with "the packet at byte N", `verb` and that limit. Returns false. */
bool ut_reader_refuse_size(struct ut_trace_reader *reader, const char *verb);

/* Zeroed memory that counts against the limit of state, or NULL after refusing the trace. */
void *ut_reader_alloc(struct ut_trace_reader *reader, size_t size);
void ut_reader_free(struct ut_trace_reader *reader, void *memory);

/* The same, stored in `map`, where it replaces and frees what `key` had. */
void *ut_reader_alloc_in(struct ut_trace_reader *reader, struct ut_map *map, uint64_t key,
                         size_t size);

/* Frees the values, and leaves the map empty. */
void ut_reader_free_map(struct ut_trace_reader *reader, struct ut_map *map);

/* Blanks the reader's event and its arguments. */
static inline void ut_reader_begin_event(struct ut_trace_reader *reader, uint64_t time_ns)
{
    struct ut_event *event = &reader->event;
    event->time_ns = time_ns;
    event->name = event->format = (struct ut_name){0};
    event->flow_id = event->submission_id = event->count = event->duration_ns = 0;
    event->value = 0;
    event->role = U_TRACE_ROLE_NONE;
    event->frame = UT_NO_FRAME;
    event->depth = UT_NO_DEPTH;
    ut_arg_list_clear(&reader->args);
}

/* Completes the reader's event, with the arguments gathered, which borrow from the packet. False
 * after refusing the trace. */
static inline bool ut_reader_finish_event(struct ut_trace_reader *reader,
                                          const struct ut_track *track, enum ut_event_type type)
{
    struct ut_arg_list *list = &reader->args;
    if (UT_UNLIKELY(list->past_limit || list->texts.failed) &&
        !ut_arg_list_check(list, reader->input))
        return false;
    reader->event.type = type;
    reader->event.track = track;
    reader->event.args = list->args;
    reader->event.arg_count = (uint32_t)list->count;
    return true;
}

/* Completes the reader's event, and sends it. */
static inline void ut_reader_emit(struct ut_trace_reader *reader, const struct ut_track *track,
                                  enum ut_event_type type)
{
    if (ut_reader_finish_event(reader, track, type))
        reader->sink->write(reader->sink, &reader->event);
}

/* Where the packet holds compressed packets, it sets `packed` to that field. */
void ut_read_packet(struct ut_trace_reader *reader, struct ut_text bytes,
                    struct ut_pb_field *packed);

void ut_read_track_event(struct ut_trace_reader *reader, const struct ut_read_packet *packet,
                         struct ut_text message);
void ut_read_render_stage(struct ut_trace_reader *reader, const struct ut_read_packet *packet,
                          struct ut_text message);

/* Reports what was lost, ends the tracks and frees everything. */
void ut_reader_fini(struct ut_trace_reader *reader);
