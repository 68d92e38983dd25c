#include "read/chrome/tokens.h"

#include <inttypes.h>

/* These continue enum ut_chrome_field. */
enum key {
    KEY_ARGS = UT_CHROME_FIELD_COUNT,
    KEY_ID2,
    KEY_EVENTS,
    KEY_OTHER,
};

#define KEY(name)              \
    {                          \
        name, sizeof(name) - 1 \
    }

static const struct ut_text key_names[] = {
    [UT_CHROME_PHASE] = KEY("ph"),
    [UT_CHROME_TIME] = KEY("ts"),
    [UT_CHROME_PID] = KEY("pid"),
    [UT_CHROME_TID] = KEY("tid"),
    [UT_CHROME_NAME] = KEY("name"),
    [UT_CHROME_CATEGORY] = KEY("cat"),
    [UT_CHROME_DURATION] = KEY("dur"),
    [UT_CHROME_ID] = KEY("id"),
    [UT_CHROME_SCOPE] = KEY("scope"),
    [UT_CHROME_BIND_ID] = KEY("bind_id"),
    [UT_CHROME_LOCAL_ID] = KEY("local"),
    [UT_CHROME_GLOBAL_ID] = KEY("global"),
    [KEY_ARGS] = KEY("args"),
    [KEY_ID2] = KEY("id2"),
    [KEY_EVENTS] = KEY("traceEvents"),
};

static int key_of(struct ut_text name)
{
    int key = 0;
    while (key < KEY_OTHER &&
           !(name.size == key_names[key].size && name.data[0] == key_names[key].data[0] &&
             ut_text_equal(name, key_names[key])))
        key++;
    return key;
}

static struct ut_input *input_of(const struct ut_chrome_tokens *tokens)
{
    return tokens->events->job->input;
}

static uint64_t offset_of(const struct ut_chrome_tokens *tokens)
{
    return tokens->chunk_offset + yajl_get_bytes_consumed(tokens->parser);
}

static int goes_on(struct ut_chrome_tokens *tokens)
{
    tokens->token_count++;
    return !input_of(tokens)->failed;
}

/* 1 among an event's own keys, 2 inside one of its values, and so on. 0 outside any event. */
static unsigned level_of(const struct ut_chrome_tokens *tokens)
{
    return tokens->array_depth ? tokens->depth - tokens->array_depth : 0;
}

static bool is_in_args(const struct ut_chrome_tokens *tokens)
{
    return tokens->part == KEY_ARGS && level_of(tokens) > 1;
}

static void add_to_list(struct ut_chrome_tokens *tokens, struct ut_text text, bool needs_comma)
{
    if (tokens->needs_comma)
        ut_arg_list_extend(&tokens->fields.args, UT_TEXT(","));
    ut_arg_list_extend(&tokens->fields.args, text);
    tokens->needs_comma = needs_comma;
}

static void add_arg(struct ut_chrome_tokens *tokens, struct ut_text value,
                    enum u_trace_value_type type)
{
    struct ut_arg_list *list = &tokens->fields.args;
    list->texts.failed |= tokens->arg_name.failed;
    ut_arg_list_add(list, ut_bytes_text(&tokens->arg_name), value);
    if (!list->count)
        return;
    list->args[list->count - 1].type = type;
    list->args[list->count - 1].number.uint = type == U_TRACE_VALUE_BOOL && value.data[0] == 't';
}

static void name_arg(struct ut_chrome_tokens *tokens, struct ut_text name)
{
    if (tokens->list_depth) {
        add_to_list(tokens, name, false);
        add_to_list(tokens, UT_TEXT(":"), false);
        return;
    }
    tokens->arg_name.size = tokens->prefix_sizes[tokens->depth];
    ut_bytes_append(&tokens->arg_name, ".", tokens->arg_name.size != 0);
    ut_bytes_append(&tokens->arg_name, name.data, UT_MIN(name.size, UT_LIMIT_CHROME_KEY));
}

static int on_key(void *context, const unsigned char *data, size_t size)
{
    struct ut_chrome_tokens *tokens = context;
    const struct ut_text name = {(const char *)data, size};
    const unsigned level = level_of(tokens);
    const bool matters =
        level == 1 || (level == 2 && tokens->part == KEY_ID2) || tokens->depth == 1;
    tokens->key = matters ? key_of(name) : KEY_OTHER;
    if ((tokens->key == UT_CHROME_LOCAL_ID || tokens->key == UT_CHROME_GLOBAL_ID) != (level == 2))
        tokens->key = KEY_OTHER;
    if (is_in_args(tokens))
        name_arg(tokens, name);
    return goes_on(tokens);
}

static int on_value(struct ut_chrome_tokens *tokens, struct ut_text value,
                    enum u_trace_value_type type)
{
    if (tokens->key < UT_CHROME_FIELD_COUNT && level_of(tokens)) {
        struct ut_bytes *field = &tokens->fields.values[tokens->key];
        field->size = 0;
        ut_bytes_append(field, value.data, value.size);
        if (field->failed)
            ut_input_out_of_memory(input_of(tokens));
    } else if (is_in_args(tokens) && tokens->list_depth) {
        add_to_list(tokens, value, true);
    } else if (is_in_args(tokens)) {
        add_arg(tokens, value, type);
    }
    tokens->key = KEY_OTHER;
    return goes_on(tokens);
}

static int on_number(void *context, const char *data, size_t size)
{
    return on_value(context, (struct ut_text){data, size}, U_TRACE_VALUE_REAL);
}

static int on_string(void *context, const unsigned char *data, size_t size)
{
    return on_value(context, (struct ut_text){(const char *)data, size}, U_TRACE_VALUE_TEXT);
}

static int on_boolean(void *context, int value)
{
    return on_value(context, value ? UT_TEXT("true") : UT_TEXT("false"), U_TRACE_VALUE_BOOL);
}

static int on_null(void *context)
{
    struct ut_chrome_tokens *tokens = context;
    tokens->key = KEY_OTHER;
    return on_value(tokens, UT_TEXT("null"), U_TRACE_VALUE_TEXT);
}

static void start_event(struct ut_chrome_tokens *tokens)
{
    tokens->event_offset = offset_of(tokens) - 1;
    for (size_t i = 0; i < UT_CHROME_FIELD_COUNT; i++)
        tokens->fields.values[i].size = 0;
    ut_arg_list_clear(&tokens->fields.args);
}

static void start_part(struct ut_chrome_tokens *tokens, bool is_array)
{
    const bool is_unused = tokens->key == KEY_ARGS &&
                           !ut_chrome_needs_args(tokens->events, ut_chrome_phase(&tokens->fields));
    tokens->part = is_array || is_unused ? KEY_OTHER : tokens->key;
    tokens->arg_name.size = 0;
}

static void open_in_args(struct ut_chrome_tokens *tokens, bool is_array)
{
    if (is_array && !tokens->list_depth) {
        add_arg(tokens, UT_TEXT(""), U_TRACE_VALUE_TEXT);
        tokens->list_depth = tokens->depth;
        tokens->needs_comma = false;
    }
    if (tokens->list_depth)
        add_to_list(tokens, is_array ? UT_TEXT("[") : UT_TEXT("{"), false);
}

static int on_open(struct ut_chrome_tokens *tokens, bool is_array)
{
    if (tokens->depth == UT_LIMIT_CHROME_DEPTH) {
        return ut_input_fail(input_of(tokens),
                             "at byte %" PRIu64 ", the JSON nests past the limit of %d levels",
                             offset_of(tokens), UT_LIMIT_CHROME_DEPTH);
    }
    tokens->depth++;
    const unsigned level = level_of(tokens);
    if (level == 1) {
        start_event(tokens);
    } else if (level == 2) {
        start_part(tokens, is_array);
    } else if (is_in_args(tokens)) {
        open_in_args(tokens, is_array);
    } else if (!level && is_array &&
               (tokens->depth == 1 || (tokens->depth == 2 && tokens->key == KEY_EVENTS))) {
        tokens->array_depth = tokens->depth;
        tokens->found_events = true;
        tokens->resume_offset = offset_of(tokens);
    }
    tokens->prefix_sizes[tokens->depth] = tokens->arg_name.size;
    tokens->key = KEY_OTHER;
    return goes_on(tokens);
}

static int on_close(struct ut_chrome_tokens *tokens, bool is_array)
{
    if (tokens->list_depth) {
        tokens->needs_comma = false;
        add_to_list(tokens, is_array ? UT_TEXT("]") : UT_TEXT("}"), true);
        tokens->list_depth = tokens->depth == tokens->list_depth ? 0 : tokens->list_depth;
    } else if (level_of(tokens) == 1) {
        tokens->resume_offset = offset_of(tokens);
        ut_chrome_add(tokens->events, &tokens->fields, tokens->event_offset);
    } else if (tokens->depth == tokens->array_depth) {
        tokens->array_depth = 0;
    }
    tokens->depth--;
    return goes_on(tokens);
}

static int on_object(void *context)
{
    return on_open(context, false);
}

static int on_array(void *context)
{
    return on_open(context, true);
}

static int on_object_end(void *context)
{
    return on_close(context, false);
}

static int on_array_end(void *context)
{
    return on_close(context, true);
}

const yajl_callbacks ut_chrome_callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_object_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_array_end,
};

void ut_chrome_tokens_fini(struct ut_chrome_tokens *tokens)
{
    for (size_t i = 0; i < UT_CHROME_FIELD_COUNT; i++)
        ut_bytes_fini(&tokens->fields.values[i]);
    ut_arg_list_fini(&tokens->fields.args);
    ut_bytes_fini(&tokens->arg_name);
}
