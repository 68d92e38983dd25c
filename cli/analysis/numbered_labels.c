#include "analysis/numbered_labels.h"

#include <ctype.h>

#define MAX_PATTERN_SIZE 200
#define MOST_SUBMITS_OF_INDICES 16

/* Returns the pattern's size, or 0 for a text without a number. */
static size_t make_pattern(char pattern[MAX_PATTERN_SIZE], struct ut_text text)
{
    size_t size = 0;
    bool has_number = false, in_number = false;
    for (size_t i = 0; i < text.size; i++) {
        bool is_digit = isdigit((unsigned char)text.data[i]);
        if (!is_digit)
            pattern[size++] = text.data[i];
        else if (!in_number)
            pattern[size++] = '#';
        has_number |= is_digit;
        in_number = is_digit;
    }
    return has_number ? size : 0;
}

void ut_numbered_labels_add(struct ut_numbered_labels *labels, uint32_t kind,
                            const struct ut_event *range)
{
    char text[MAX_PATTERN_SIZE];
    size_t size = range->name.text.size <= sizeof(text) ? make_pattern(text, range->name.text) : 0;
    uint32_t id = size ? ut_intern_add(&labels->texts, (struct ut_text){text, size}) : 0;
    if (!id)
        return;
    UT_RESERVE(labels->patterns, (size_t)id + 1);
    UT_RESERVE(labels->of_kind, (size_t)kind + 1);
    labels->of_kind.items[kind] = id;

    struct ut_label_pattern *pattern = &labels->patterns.items[id];
    uint64_t submit = range->submission_id ? range->submission_id : range->frame;
    if (!pattern->submits)
        *pattern = (struct ut_label_pattern){ut_intern_text(&labels->texts, id), kind, 1, submit};
    pattern->submits += submit != pattern->last_submit;
    pattern->last_submit = submit;
}

const struct ut_label_pattern *ut_counting_pattern(const struct ut_numbered_labels *labels,
                                                   uint32_t kind)
{
    uint32_t id = kind < labels->of_kind.capacity ? labels->of_kind.items[kind] : 0;
    return id && labels->patterns.items[id].submits > MOST_SUBMITS_OF_INDICES
               ? &labels->patterns.items[id]
               : NULL;
}

void ut_numbered_labels_fini(struct ut_numbered_labels *labels)
{
    ut_intern_fini(&labels->texts);
    free(labels->patterns.items);
    free(labels->of_kind.items);
}
