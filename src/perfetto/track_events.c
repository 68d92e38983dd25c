#include "perfetto/track_events.h"

#include <inttypes.h>
#include <stdio.h>

#include "perfetto/encode.h"
#include "perfetto/names.h"

struct open_event {
    size_t packet, event;
};

static struct open_event open_event(struct ut_bytes *out, struct ut_track_state *state,
                                    enum ut_track_event_type type, uint64_t time_ns)
{
    if (state->kind == UT_TRACK_THREAD)
        time_ns = state->thread.last_ns = UT_MAX(time_ns, state->thread.last_ns);
    struct open_event open;
    open.packet = ut_sequence_open_timed(state->sequence, out, time_ns);
    open.event = ut_pb_open(out, UT_PACKET_TRACK_EVENT);
    ut_pb_uint(out, UT_TRACK_EVENT_TYPE, type);
    if (!state->sequence->is_for_thread)
        ut_pb_uint(out, UT_TRACK_EVENT_TRACK_UUID, state->uuid);
    return open;
}

static void close_event(struct ut_bytes *out, struct open_event open)
{
    ut_pb_close(out, open.event);
    ut_pb_close(out, open.packet);
}

static void put_fixed_annotation(struct ut_bytes *out, enum ut_fixed_iid key,
                                 enum ut_annotation_field field, uint64_t value)
{
    size_t annotation = ut_pb_open(out, UT_TRACK_EVENT_ANNOTATION);
    ut_pb_uint(out, UT_ANNOTATION_NAME_IID, key);
    ut_pb_uint(out, field, value);
    ut_pb_close(out, annotation);
}

static void put_number(struct ut_bytes *out, struct ut_text key, uint64_t value)
{
    size_t annotation = ut_pb_open(out, UT_TRACK_EVENT_ANNOTATION);
    ut_pb_text(out, UT_ANNOTATION_NAME, key);
    ut_pb_uint(out, UT_ANNOTATION_UINT, value);
    ut_pb_close(out, annotation);
}

/* An event's arguments. The names of numbers are interned before its packet starts. */
struct annotations {
    const struct ut_arg *args;
    uint32_t count;
    uint32_t name_iids[UT_MAX_SCHEMA_ARGS];
};

/* Perfetto takes an empty name for an error. */
static struct ut_text name_of(const struct ut_arg *arg)
{
    return arg->name.size ? arg->name : UT_TEXT("_");
}

static void prepare_annotations(struct annotations *annotations, struct ut_encoder *encoder,
                                struct ut_sequence *sequence, const struct ut_arg *args,
                                uint32_t count)
{
    annotations->args = args;
    annotations->count = count;
    for (uint32_t i = 0; i < UT_MIN(count, UT_MAX_SCHEMA_ARGS); i++) {
        annotations->name_iids[i] =
            args[i].type == U_TRACE_VALUE_TEXT
                ? 0
                : ut_put_name(encoder, sequence, UT_TABLE_ARG_NAMES,
                              (struct ut_name){name_of(&args[i]), 0}, args[i].unit);
    }
}

/* The Perfetto UI keeps only 32 bits of a pointer value, so an id is written as text. */
static void put_id(struct ut_bytes *out, union ut_number id)
{
    size_t text = ut_pb_open(out, UT_ANNOTATION_STRING);
    ut_notation_print(out, UT_NOTATION_HEX, U_TRACE_VALUE_UINT, id);
    ut_pb_close(out, text);
}

static void put_typed_value(struct ut_bytes *out, const struct ut_arg *arg)
{
    const bool is_hex = arg->notation.conversion == 'x' || arg->notation.conversion == 'p';
    if (arg->type == U_TRACE_VALUE_UINT && arg->unit == U_TRACE_UNIT_ID)
        put_id(out, arg->number);
    else if (arg->type == U_TRACE_VALUE_REAL)
        ut_pb_fixed64(out, UT_ANNOTATION_DOUBLE, arg->number.uint);
    else if (arg->type == U_TRACE_VALUE_INT)
        ut_pb_uint(out, UT_ANNOTATION_INT, arg->number.uint);
    else if (arg->type == U_TRACE_VALUE_BOOL)
        ut_pb_uint(out, UT_ANNOTATION_BOOL, arg->number.uint != 0);
    else
        ut_pb_uint(out, is_hex ? UT_ANNOTATION_POINTER : UT_ANNOTATION_UINT, arg->number.uint);
}

static void put_text_annotation(struct ut_bytes *out, struct ut_text name, struct ut_text value)
{
    size_t annotation = ut_pb_open(out, UT_TRACK_EVENT_ANNOTATION);
    ut_pb_text(out, UT_ANNOTATION_NAME, name);
    ut_pb_text(out, UT_ANNOTATION_STRING, value);
    ut_pb_close(out, annotation);
}

static void put_annotations(struct ut_encoder *encoder, const struct annotations *annotations)
{
    struct ut_bytes *out = &encoder->out;
    for (uint32_t i = 0; i < annotations->count; i++) {
        const struct ut_arg *arg = &annotations->args[i];
        if (i >= UT_MAX_SCHEMA_ARGS || !annotations->name_iids[i]) {
            put_text_annotation(out, name_of(arg), ut_arg_text(arg, &encoder->scratch));
            continue;
        }
        size_t annotation = ut_pb_open(out, UT_TRACK_EVENT_ANNOTATION);
        ut_pb_uint(out, UT_ANNOTATION_NAME_IID, annotations->name_iids[i]);
        put_typed_value(out, arg);
        ut_pb_close(out, annotation);
    }
}

void ut_put_slice(struct ut_encoder *encoder, struct ut_track_state *state,
                  const struct ut_event *event)
{
    struct ut_bytes *out = &encoder->out;
    struct ut_sequence *sequence = state->sequence;
    /* The format's iid carries the role where there is one, since such a name may never repeat. */
    const unsigned name_role = event->format.text.size ? 0 : event->role;
    uint32_t name_iid = 0, format_iid = 0;
    if (name_role || (event->name.id && event->name.id < UT_FIRST_OWN_IID))
        name_iid = ut_put_name(encoder, sequence, UT_TABLE_EVENT_NAMES, event->name, name_role);
    if (event->format.text.size)
        format_iid = ut_put_name(encoder, sequence, UT_TABLE_STRINGS, event->format, event->role);
    struct annotations annotations;
    prepare_annotations(&annotations, encoder, sequence, event->args, event->arg_count);

    enum ut_track_event_type type = event->type == UT_EVENT_BEGIN ? UT_TYPE_BEGIN : UT_TYPE_INSTANT;
    struct open_event open = open_event(out, state, type, event->time_ns);
    if (encoder->is_daemon)
        ut_pb_uint(out, UT_TRACK_EVENT_CATEGORY_IID, UT_IID_CATEGORY);
    if (name_iid)
        ut_pb_uint(out, UT_TRACK_EVENT_NAME_IID, name_iid);
    else
        ut_pb_text(out, UT_TRACK_EVENT_NAME, event->name.text);
    if (format_iid)
        put_fixed_annotation(out, UT_IID_KEY_FORMAT, UT_ANNOTATION_STRING_IID, format_iid);
    if (event->submission_id)
        put_fixed_annotation(out, UT_IID_KEY_SUBMISSION, UT_ANNOTATION_UINT, event->submission_id);
    if (event->flow_id)
        ut_pb_fixed64(out, UT_TRACK_EVENT_FLOW_ID, event->flow_id);
    put_annotations(encoder, &annotations);
    close_event(out, open);
}

void ut_put_end(struct ut_encoder *encoder, struct ut_track_state *state, uint64_t time_ns,
                const struct ut_arg *results, uint32_t result_count)
{
    struct annotations annotations;
    prepare_annotations(&annotations, encoder, state->sequence, results, result_count);
    struct open_event open = open_event(&encoder->out, state, UT_TYPE_END, time_ns);
    put_annotations(encoder, &annotations);
    close_event(&encoder->out, open);
}

void ut_put_counter(struct ut_encoder *encoder, struct ut_track_state *state,
                    const struct ut_event *event)
{
    uint64_t bits;
    memcpy(&bits, &event->value, sizeof(bits));
    struct open_event open = open_event(&encoder->out, state, UT_TYPE_COUNTER, event->time_ns);
    ut_pb_fixed64(&encoder->out, UT_TRACK_EVENT_COUNTER_DOUBLE, bits);
    close_event(&encoder->out, open);
}

static void put_mark_title(struct ut_bytes *out, const char *category, struct ut_text name)
{
    ut_pb_text(out, UT_TRACK_EVENT_CATEGORY, ut_text_of(category));
    ut_pb_text(out, UT_TRACK_EVENT_NAME, name);
}

static void put_count(struct ut_bytes *out, const char *category, uint64_t count, const char *what)
{
    char name[64];
    (void)snprintf(name, sizeof(name), "%" PRIu64 " %s", count, what);
    put_mark_title(out, category, ut_text_of(name));
    put_number(out, UT_TEXT(UT_KEY_COUNT), count);
}

void ut_put_mark(struct ut_encoder *encoder, struct ut_track_state *state,
                 const struct ut_event *event)
{
    struct ut_bytes *out = &encoder->out;
    struct open_event open = open_event(out, state, UT_TYPE_INSTANT, event->time_ns);
    if (event->type == UT_EVENT_FRAME) {
        put_mark_title(out, UT_MARK_FRAME, UT_TEXT("frame"));
        if (event->frame != UT_NO_FRAME)
            put_number(out, UT_TEXT(UT_KEY_FRAME), event->frame);
    } else if (ut_is_missing_process(event)) {
        put_mark_title(out, UT_MARK_LOSS, UT_TEXT("Process not recorded"));
        put_number(out, UT_TEXT(UT_KEY_COUNT), 0);
    } else if (event->type == UT_EVENT_LOSS) {
        put_count(out, UT_MARK_LOSS, event->count, "events dropped");
    } else if (event->type == UT_EVENT_UNMATCHED) {
        put_count(out, UT_MARK_UNMATCHED, event->count, "starts or ends unmatched");
        if (event->name.text.size)
            put_text_annotation(out, UT_TEXT(UT_KEY_UNMATCHED_NAME), event->name.text);
    } else {
        put_mark_title(out, UT_MARK_HANG, event->name.text);
        for (uint32_t i = 0; i < event->arg_count; i++)
            put_text_annotation(out, name_of(&event->args[i]),
                                ut_arg_text(&event->args[i], &encoder->scratch));
    }
    close_event(out, open);
}

void ut_put_note(struct ut_encoder *encoder, struct ut_track_state *state, uint64_t time_ns,
                 const char *category, const char *title)
{
    struct open_event open = open_event(&encoder->out, state, UT_TYPE_INSTANT, time_ns);
    put_mark_title(&encoder->out, category, ut_text_of(title));
    close_event(&encoder->out, open);
}
