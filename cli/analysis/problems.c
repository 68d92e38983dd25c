#include "analysis/problems.h"

#define MAX_HANG_TEXT 4096
#define MAX_NAME_SIZE 200

static void append_at_most(struct ut_bytes *out, struct ut_text text)
{
    ut_bytes_append(out, text.data, UT_MIN(text.size, MAX_HANG_TEXT));
}

void ut_note_hang(struct ut_analysis *analysis, uint32_t track, const struct ut_event *event)
{
    if (analysis->hang_count++ >= UT_MAX_PROBLEMS)
        return;
    struct ut_hang *hang = UT_PUSH(analysis->hangs);
    struct ut_bytes scratch = {0};
    hang->track = track;
    append_at_most(&hang->text, event->name.text);
    for (uint32_t i = 0; i < event->arg_count && hang->text.size < MAX_HANG_TEXT; i++) {
        ut_bytes_append(&hang->text, i ? ", " : ": ", 2);
        append_at_most(&hang->text, event->args[i].name);
        ut_bytes_append(&hang->text, "=", 1);
        append_at_most(&hang->text, ut_arg_text(&event->args[i], &scratch));
    }
    ut_bytes_fini(&scratch);
}

void ut_note_unmatched(struct ut_analysis *analysis, const struct ut_event *event)
{
    struct ut_intern *texts = &analysis->unmatched_texts;
    struct ut_text name = {event->name.text.data, UT_MIN(event->name.text.size, MAX_NAME_SIZE)};
    analysis->unmatched += event->count;
    if (!name.size)
        return;
    uint32_t id =
        texts->count < UT_MAX_PROBLEMS ? ut_intern_add(texts, name) : ut_intern_find(texts, name);
    if (id > analysis->unmatched_names.count)
        UT_PUSH(analysis->unmatched_names)->name = ut_intern_text(texts, id);
    if (id)
        analysis->unmatched_names.items[id - 1].count += event->count;
}

static int compare_unmatched(const void *left, const void *right)
{
    const struct ut_unmatched *a = left, *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(a->name.data, b->name.data);
}

void ut_sort_unmatched(struct ut_analysis *analysis)
{
    if (analysis->unmatched_names.count)
        qsort(analysis->unmatched_names.items, analysis->unmatched_names.count,
              sizeof(struct ut_unmatched), compare_unmatched);
}
