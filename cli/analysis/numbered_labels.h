/* Finds labels that count, such as "frame 1" and "frame 2", which name the same work each time.
 * Labels that differ in an index, such as "cascade 1" and "cascade 2", name different work, and
 * all appear within the first few submits. Zeroed means empty. */
#pragma once

#include "analysis/memory.h"
#include "base/intern.h"
#include "model/event.h"

/* The labels that are the same but for their numbers. */
struct ut_label_pattern {
    struct ut_text text; /* with "#" for each number */
    uint32_t first_kind;
    uint32_t submits; /* how many of them brought a new number */
    uint64_t last_submit;
};

struct ut_numbered_labels {
    struct ut_intern texts;
    UT_VECTOR(struct ut_label_pattern) patterns; /* by the id of the text */
    UT_VECTOR(uint32_t) of_kind;                 /* that id, or 0 */
};

/* Takes the first RANGE of a kind of label. */
void ut_numbered_labels_add(struct ut_numbered_labels *labels, uint32_t kind,
                            const struct ut_event *range);

/* The pattern of a label that counts; otherwise NULL. Valid until the next is added. */
const struct ut_label_pattern *ut_counting_pattern(const struct ut_numbered_labels *labels,
                                                   uint32_t kind);

void ut_numbered_labels_fini(struct ut_numbered_labels *labels);
