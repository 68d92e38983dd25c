#include "read/mesa/json_events.h"

#include "read/bounds.h"
#include "read/scan.h"

static enum ut_json_key key_of(struct ut_text name)
{
    static const char *const names[] = {
        [UT_JSON_FRAME] = "frame",   [UT_JSON_CONTEXT] = "ctx", [UT_JSON_BATCHES] = "batches",
        [UT_JSON_EVENTS] = "events", [UT_JSON_EVENT] = "event", [UT_JSON_TIME] = "time_ns",
        [UT_JSON_PARAMS] = "params",
    };
    for (size_t key = UT_COUNT(names) - 1; key > UT_JSON_OTHER; key--) {
        if (ut_text_equal(name, ut_text_of(names[key])))
            return (enum ut_json_key)key;
    }
    return UT_JSON_OTHER;
}

static bool keeps_params(const struct ut_json_events *events)
{
    return events->depth == events->params_depth &&
           (!events->has_name || ut_mesa_needs_args(&events->stream, &events->tracepoint));
}

static int goes_on(struct ut_json_events *events)
{
    events->token_count++;
    return !events->lines->input->failed;
}

static int on_key(void *context, const unsigned char *data, size_t size)
{
    struct ut_json_events *events = context;
    struct ut_text name = {(const char *)data, size};
    events->key = events->params_depth ? UT_JSON_OTHER : key_of(name);
    if (events->key >= UT_JSON_EVENT)
        events->event_depth = events->depth;
    if (keeps_params(events))
        ut_arg_list_add(&events->stream.args, name, UT_TEXT(""));
    return goes_on(events);
}

static void set_name(struct ut_json_events *events, struct ut_text name)
{
    const struct ut_mesa_tracepoint *tracepoint = ut_mesa_look_up(&events->stream, name);
    events->has_name = tracepoint != NULL;
    if (tracepoint)
        events->tracepoint = *tracepoint;
}

static void set_number(struct ut_json_events *events, struct ut_text text)
{
    uint64_t number;
    if (!ut_parse_whole_number(text, &number)) {
        ut_lines_fail(events->lines, "a frame, context or time_ns is not a plain whole number");
    } else if (events->key == UT_JSON_TIME) {
        events->time_ns = number;
        events->has_time = true;
    } else if (events->key == UT_JSON_CONTEXT) {
        events->place.context = number;
    } else {
        /* With sorted keys, a frame's number follows its batches. */
        events->place.frame = (uint32_t)number + events->frame_has_ended;
    }
}

static int on_number(void *context, const char *data, size_t size)
{
    struct ut_json_events *events = context;
    struct ut_text value = {data, size};
    enum ut_json_key key = events->key;
    if (keeps_params(events))
        ut_arg_list_extend(&events->stream.args, value);
    else if (key == UT_JSON_EVENT)
        set_name(events, value);
    else if (key == UT_JSON_TIME || key == UT_JSON_FRAME || key == UT_JSON_CONTEXT)
        set_number(events, value);
    events->key = UT_JSON_OTHER;
    return goes_on(events);
}

/* Mesa quotes its numbers. */
static int on_string(void *context, const unsigned char *data, size_t size)
{
    return on_number(context, (const char *)data, size);
}

static int on_boolean(void *context, int value)
{
    const char *text = value ? "true" : "false";
    return on_number(context, text, strlen(text));
}

static int on_null(void *context)
{
    return goes_on(context);
}

static int on_open(void *context)
{
    struct ut_json_events *events = context;
    if (++events->depth > UT_LIMIT_JSON_DEPTH)
        return ut_lines_fail(events->lines, "the JSON nests past the limit of 32 levels");
    if (events->key == UT_JSON_PARAMS)
        events->params_depth = events->depth;
    else if (events->key == UT_JSON_BATCHES)
        events->batches_depth = events->depth;
    else if (events->key == UT_JSON_EVENTS)
        events->place.batch++;
    events->key = UT_JSON_OTHER;
    events->frame_has_ended = false;
    return goes_on(events);
}

static void forget_event(struct ut_json_events *events)
{
    events->has_name = events->has_time = false;
    events->event_depth = events->params_depth = 0;
    ut_arg_list_clear(&events->stream.args);
}

static void end_event(struct ut_json_events *events)
{
    if (events->has_name && events->has_time)
        ut_mesa_add(&events->stream, &events->tracepoint, &events->place, events->time_ns);
    else
        ut_lines_fail(events->lines, "an event lacks \"event\" or \"time_ns\"");
    forget_event(events);
}

static void end_frame(struct ut_json_events *events)
{
    ut_mesa_end_frame(&events->stream, events->place.context);
    events->place.frame++;
    events->place.context = 0;
    events->batches_depth = 0;
    events->frame_has_ended = true;
}

static int on_close(void *context)
{
    struct ut_json_events *events = context;
    if (events->depth == events->params_depth)
        events->params_depth = 0;
    else if (events->depth == events->event_depth)
        end_event(events);
    else if (events->depth == events->batches_depth)
        end_frame(events);
    events->key = UT_JSON_OTHER;
    return --events->depth > 0 && goes_on(events);
}

const yajl_callbacks ut_json_callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_open,
    .yajl_map_key = on_key,
    .yajl_end_map = on_close,
    .yajl_start_array = on_open,
    .yajl_end_array = on_close,
};

void ut_json_events_restart(struct ut_json_events *events)
{
    forget_event(events);
    events->depth = events->batches_depth = 0;
    events->key = UT_JSON_OTHER;
}
