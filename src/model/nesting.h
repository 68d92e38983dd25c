/* Finds the place in a tree, and the self time, of each range of one queue. Not thread safe.
 * A range around command buffers, or with the role INTERVAL, is charged nothing, since the queue
 * may be idle in it. Nor is a WAIT_GPU range, in which it waits for another queue.
 * model/charging.h says how the others share the queue's time.
 *
 *     struct ut_nesting nesting = {.tree = &tree};
 *     ut_nesting_add(&nesting, ut_range_tree_label(&tree, event->name.text), 0, event);
 *     ut_nesting_fini(&nesting);
 *     ut_range_node_sort(&tree.gpu);
 */
#pragma once

#include "model/charging.h"
#include "model/event.h"

/* Set `tree`, and `finished` if wanted; zero the rest. */
struct ut_nesting {
    struct ut_range_tree *tree;
    /* Gets each span, children first. Where it is NULL, spans are added to their nodes. */
    void (*finished)(struct ut_nesting *nesting, const struct ut_span *span);
    bool times_all_work; /* the queue is an interposer's, which has a range around all work */
    bool overlapped;     /* a range started before the one ahead of it had ended */
    uint64_t lost;       /* ranges left out for lack of memory */

    struct ut_open_range *open; /* the path to the range placed last */
    size_t open_count, open_capacity;
    struct ut_held_range *held; /* from `held_first` on: those whose parent may yet come */
    size_t held_first, held_end, held_capacity;
    int64_t moves_left;    /* bounds the work of keeping them sorted */
    uint64_t last_held_ns; /* the start of the range that was held last */
    uint64_t finished_ns;  /* the end of the range that was finished last */
    struct ut_charging charging;
};

/* Takes a RANGE event, under `label` rather than its name. Its span will carry `tag`. */
void ut_nesting_add(struct ut_nesting *nesting, uint32_t label, uint32_t tag,
                    const struct ut_event *event);

/* Finishes every range and frees the memory. The nesting stays usable. */
void ut_nesting_fini(struct ut_nesting *nesting);
