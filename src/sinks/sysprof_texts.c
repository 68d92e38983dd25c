#include "sinks/sysprof_texts.h"

#include "base/escape.h"

/* What sysprof's frames hold, without the terminator. */
enum {
    MAX_GROUP = 23,
    MAX_MARK_NAME = 39,
    MAX_COUNTER_NAME = 31,
    MAX_MESSAGE = 8191,
};

/* Ends the string that begins at `start`: after at most `limit` bytes, and between characters. */
static void terminate(struct ut_bytes *texts, size_t start, size_t limit)
{
    if (texts->failed)
        return;
    size_t size = strnlen(texts->data + start, texts->size - start);
    if (size > limit) {
        for (size = limit; (texts->data[start + size] & 0xc0) == 0x80;)
            size--;
    }
    texts->size = start + size;
    ut_bytes_append(texts, "", 1);
}

/* Returns whether the text is whole. */
static bool add_string(struct ut_bytes *texts, struct ut_text text, size_t limit)
{
    size_t start = texts->size;
    ut_bytes_room(texts, 1);
    ut_utf8_repair(texts, text);
    bool is_whole = texts->size - start <= limit;
    terminate(texts, start, limit);
    return is_whole;
}

static void add_part(struct ut_bytes *texts, size_t message, struct ut_text part)
{
    if (texts->size > message)
        ut_bytes_append(texts, ", ", 2);
    ut_utf8_repair(texts, part);
}

void ut_sysprof_mark_texts(struct ut_bytes *texts, const struct ut_event *event)
{
    const struct ut_track *track = event->track;
    bool is_thread = track->kind == UT_TRACK_THREAD;
    bool has_group = is_thread && event->type != UT_EVENT_HANG && event->group;
    ut_bytes_clear(texts);
    add_string(texts, has_group ? ut_text_of(event->group) : UT_TEXT("utrace"), MAX_GROUP);
    bool is_whole = add_string(texts, event->name.text, MAX_MARK_NAME);

    size_t message = texts->size;
    if (!is_whole)
        add_part(texts, message, event->name.text);
    if (!is_thread)
        add_part(texts, message, track->name);
    for (uint32_t i = 0; i < event->arg_count; i++) {
        add_part(texts, message, event->args[i].name);
        ut_bytes_append(texts, "=", 1);
        if (event->args[i].type == U_TRACE_VALUE_TEXT)
            ut_utf8_repair(texts, event->args[i].value);
        else
            ut_arg_append(texts, &event->args[i]);
    }
    terminate(texts, message, MAX_MESSAGE);
}

void ut_sysprof_counter_texts(struct ut_bytes *texts, struct ut_text name)
{
    ut_bytes_clear(texts);
    add_string(texts, UT_TEXT("utrace"), MAX_GROUP);
    add_string(texts, name, MAX_COUNTER_NAME);
    add_string(texts, name, UINT8_MAX);
}
