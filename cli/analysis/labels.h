/* Decides which ranges are summed together: those with one name (or format) and the same values of
 * the arguments chosen with --by. */
#pragma once

#include "analysis/memory.h"
#include "model/event.h"
#include "model/range_tree.h"

#define UT_MAX_BY 8

struct ut_by {
    struct ut_text names[UT_MAX_BY];
    size_t count;
};

/* Set `tree` and `by`; zero the rest. */
struct ut_labels {
    struct ut_range_tree *tree;
    struct ut_by by;
    bool by_seen[UT_MAX_BY], by_has_value[UT_MAX_BY];
    struct ut_intern other_args;    /* some of the arguments that --by could have named */
    UT_VECTOR(uint32_t) of_name_id; /* the label plus one */
    UT_VECTOR(uint8_t) scope_roles; /* by label */
    struct ut_bytes scratch, value_scratch;
};

/* A label taken apart again. It points into the tree. */
struct ut_label {
    struct ut_text name;
    struct ut_arg args[UT_MAX_BY];
    size_t arg_count;
};

/* The slow half of ut_label_of(). */
uint32_t ut_label_find(struct ut_labels *labels, const struct ut_name *name,
                       const struct ut_event *event);

static inline uint32_t ut_label_of(struct ut_labels *labels, const struct ut_name *name,
                                   const struct ut_event *event)
{
    if (!labels->by.count && name->id < labels->of_name_id.capacity &&
        labels->of_name_id.items[name->id])
        return labels->of_name_id.items[name->id] - 1;
    return ut_label_find(labels, name, event);
}

/* The role that CPU scopes with this label have. */
void ut_label_set_role(struct ut_labels *labels, uint32_t label, enum u_trace_role role);
enum u_trace_role ut_label_role(const struct ut_labels *labels, uint32_t label);

struct ut_label ut_label_parts(const struct ut_labels *labels, uint32_t label);

/* With --by: a scope's label once it has been given the arguments of `results` too. */
uint32_t ut_label_with_results(struct ut_labels *labels, uint32_t label,
                               const struct ut_event *results);

/* Appends "name width=8 height=8", unescaped. */
void ut_label_append(const struct ut_labels *labels, uint32_t label, struct ut_bytes *out);

void ut_labels_fini(struct ut_labels *labels);
