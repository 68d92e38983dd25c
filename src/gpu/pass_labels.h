/* On a GPU that renders in tiles, a range inside a render pass has no time of its own. The back end
 * flags such events with UT_IN_TILED_PASS. Here the ranges that lie wholly inside a pass are left
 * out, and the names of the labels among them (ranges that the program has named) go to the range
 * around them. Not thread safe. */
#pragma once

#include "gpu/batch.h"
#include "model/pairing.h"
#include "print/fields.h"

/* Zeroed means empty. */
struct ut_pass_labels {
    size_t end;           /* of the run of flagged events that was last scanned */
    bool *omitted;        /* event i of that run is at [end - 1 - i] */
    size_t *open;         /* a stack, for the scan */
    struct ut_arg *args;  /* for the point that gets the names */
    struct ut_bytes text; /* the names */
    size_t omitted_capacity, open_capacity, arg_capacity;
};

/* Call before the events of each batch. */
static inline void ut_pass_labels_begin_batch(struct ut_pass_labels *labels)
{
    labels->end = 0;
    ut_bytes_clear(&labels->text);
}

/* Call for each flagged event, in order. Returns whether it is to be left out. A start or an end
 * whose partner is outside the pass is kept. `fields` is overwritten. */
bool ut_pass_labels_omit(struct ut_pass_labels *labels, const struct ut_batch *batch, size_t index,
                         struct ut_fields *fields);

/* Call, while `text` is not empty, for the next event that is not flagged. If that is an end, it
 * gets the argument `labels`, which is valid until the next call. */
void ut_pass_labels_attach(struct ut_pass_labels *labels, struct ut_point *point);

void ut_pass_labels_fini(struct ut_pass_labels *labels);
