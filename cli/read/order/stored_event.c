#include "read/order/stored_event.h"

#define HEAD_SIZE UT_ALIGN(sizeof(struct ut_stored_event), sizeof(uint64_t))

/* The texts follow the arguments: the name, the format, and each argument's name and value. */
struct details {
    struct ut_event event;
    struct ut_arg args[];
};

static struct details *details_of(struct ut_stored_event *stored)
{
    return (void *)((char *)stored + HEAD_SIZE);
}

/* Most events of a thread have nothing but an interned name. */
static inline bool has_details(const struct ut_event *event)
{
    return (event->type != UT_EVENT_BEGIN && event->type != UT_EVENT_END) || event->arg_count ||
           event->flow_id || event->submission_id || event->format.text.size ||
           (event->name.text.size && !event->name.id);
}

size_t ut_stored_event_size(const struct ut_event *event)
{
    if (!has_details(event))
        return HEAD_SIZE;
    size_t size = HEAD_SIZE + sizeof(struct details) + event->name.text.size;
    size += event->format.text.size;
    for (uint32_t i = 0; i < event->arg_count; i++)
        size += sizeof(struct ut_arg) + event->args[i].name.size + event->args[i].value.size;
    return UT_ALIGN(size, sizeof(uint64_t));
}

static char *store_text(char *to, struct ut_text text)
{
    return text.size ? mempcpy(to, text.data, text.size) : to;
}

void ut_store_event(struct ut_stored_event *to, const struct ut_event *event)
{
    *to = (struct ut_stored_event){event->track, event->name.id, (uint8_t)event->type,
                                   (uint8_t)event->role, has_details(event)};
    if (!to->has_details)
        return;
    struct details *details = details_of(to);
    details->event = *event;
    char *texts = store_text((char *)(details->args + event->arg_count), event->name.text);
    texts = store_text(texts, event->format.text);
    for (uint32_t i = 0; i < event->arg_count; i++) {
        details->args[i] = event->args[i];
        texts = store_text(store_text(texts, event->args[i].name), event->args[i].value);
    }
}

static const char *load_text(const char *from, struct ut_text *text)
{
    text->data = from;
    return from + text->size;
}

void ut_load_event(struct ut_stored_event *stored, const struct ut_intern *names,
                   struct ut_event *event)
{
    if (!stored->has_details) {
        static const struct ut_event blank = {.frame = UT_NO_FRAME, .depth = UT_NO_DEPTH};
        *event = blank;
        event->type = stored->type;
        event->track = stored->track;
        event->role = stored->role;
        if (stored->name_id)
            event->name = (struct ut_name){ut_intern_text(names, stored->name_id), stored->name_id};
        return;
    }
    struct details *details = details_of(stored);
    *event = details->event;
    event->args = details->args;
    const char *texts = load_text((char *)(details->args + event->arg_count), &event->name.text);
    texts = load_text(texts, &event->format.text);
    for (uint32_t i = 0; i < event->arg_count; i++)
        texts = load_text(load_text(texts, &details->args[i].name), &details->args[i].value);
}
