#include "gpu/pass_labels.h"

#include <stdlib.h>

#include "base/log.h"

#define SEPARATOR ", "
#define MAX_TEXT 1000

static bool closes(const struct u_tracepoint *end, const struct u_tracepoint *start)
{
    return !end->begin || end->begin == (start->begin ? start->begin : start);
}

/* Pairs the run of flagged events that starts at `begin`. False when memory runs out. */
static bool scan(struct ut_pass_labels *labels, const struct ut_batch *batch, size_t begin)
{
    size_t end = begin, depth = 0;
    while (end < batch->count && (batch->events[end].data & UT_IN_TILED_PASS))
        end++;
    if (!UT_ARRAY_RESERVE(labels->omitted, labels->omitted_capacity, end - begin) ||
        !UT_ARRAY_RESERVE(labels->open, labels->open_capacity, end - begin))
        return false;
    labels->end = end;

    for (size_t i = begin; i < end; i++) {
        const struct u_tracepoint *tp = batch->events[i].tp;
        labels->omitted[end - 1 - i] = !tp || tp->type == u_tracepoint_type_marker;
        if (tp && tp->type == u_tracepoint_type_begin_range)
            labels->open[depth++] = i;
        if (!tp || tp->type != u_tracepoint_type_end_range)
            continue;
        size_t level = depth;
        while (level && !closes(tp, batch->events[labels->open[level - 1]].tp))
            level--;
        if (!level)
            continue;
        labels->omitted[end - 1 - i] = labels->omitted[end - 1 - labels->open[level - 1]] = true;
        memmove(&labels->open[level - 1], &labels->open[level], (depth - level) * sizeof(size_t));
        depth--;
    }
    return true;
}

static bool is_listed(const struct ut_bytes *list, struct ut_text name)
{
    for (size_t at = 0; at + name.size <= list->size;) {
        const char *item = list->data + at;
        if (memcmp(item, name.data, name.size) == 0 &&
            (at + name.size == list->size || item[name.size] == SEPARATOR[0]))
            return true;
        const char *next = memmem(item, list->size - at, SEPARATOR, strlen(SEPARATOR));
        if (!next)
            break;
        at = (size_t)(next - list->data) + strlen(SEPARATOR);
    }
    return false;
}

static void add_name(struct ut_bytes *list, struct ut_text name)
{
    name.size = UT_MIN(name.size, MAX_TEXT);
    if (!name.size || is_listed(list, name))
        return;
    ut_bytes_printf(list, "%s%.*s", list->size ? SEPARATOR : "", (int)name.size, name.data);
    if (list->size >= MAX_TEXT)
        ut_bytes_printf(list, SEPARATOR "...");
}

bool ut_pass_labels_omit(struct ut_pass_labels *labels, const struct ut_batch *batch, size_t index,
                         struct ut_fields *fields)
{
    if (index >= labels->end && !scan(labels, batch, index)) {
        UT_LOG_ONCE("out of memory: ranges inside a render pass get the time of the whole pass");
        labels->end = 0;
        return false;
    }
    if (!labels->omitted[labels->end - 1 - index])
        return false;
    const struct ut_gpu_event *event = &batch->events[index];
    if (labels->text.size < MAX_TEXT &&
        ut_fields_read(fields, event->tp, ut_event_payload(batch, event), NULL))
        add_name(&labels->text, fields->label);
    return true;
}

void ut_pass_labels_attach(struct ut_pass_labels *labels, struct ut_point *point)
{
    const uint32_t count = point->arg_count;
    if (point->kind == UT_POINT_END &&
        UT_ARRAY_RESERVE(labels->args, labels->arg_capacity, count + 1)) {
        for (uint32_t i = 0; i < count; i++)
            labels->args[i] = point->args[i];
        labels->args[count] = ut_text_arg(UT_TEXT("labels"), ut_bytes_text(&labels->text));
        point->args = labels->args;
        point->arg_count++;
        point->schema = NULL;
    }
    ut_bytes_clear(&labels->text);
}

void ut_pass_labels_fini(struct ut_pass_labels *labels)
{
    free(labels->omitted);
    free(labels->open);
    free(labels->args);
    ut_bytes_fini(&labels->text);
    *labels = (struct ut_pass_labels){0};
}
