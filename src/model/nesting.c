/* A range with a depth goes straight under the last one above it. One whose parent is missing, or
 * which has no depth, is held back, and so is all that follows; a late parent moves ahead of its
 * children there. */
#include "model/nesting.h"

#include <stdlib.h>

#include "base/bytes.h"

#define MAX_HELD (1u << 17)
#define MAX_HELD_IN_TREE (1u << 18)
#define MAX_OPEN 1024

/* A held range is moved once for each late ancestor. Far more than this means that time runs
 * backwards, and sorting on would take quadratic time. */
#define MOVES_PER_RANGE 1024

struct ut_held_range {
    uint64_t start_ns, end_ns;
    uint32_t label, depth, frame, tag;
};

struct ut_open_range {
    struct ut_span span;
    uint64_t covered_ns; /* until when its time has been given to children */
    uint32_t depth;
    bool orphan; /* what it was recorded inside does not enclose it */
};

static void finish_innermost(struct ut_nesting *nesting)
{
    const struct ut_span *span = &nesting->open[--nesting->open_count].span;
    if (nesting->finished)
        nesting->finished(nesting, span);
    else
        ut_range_node_add(span->node, span->end_ns - span->start_ns, span->self_ns);
}

static void cover(struct ut_open_range *parent, uint64_t start_ns, uint64_t end_ns)
{
    start_ns = UT_MAX(start_ns, parent->covered_ns);
    end_ns = UT_MIN(end_ns, parent->span.end_ns);
    if (start_ns < end_ns) {
        parent->span.self_ns -= end_ns - start_ns;
        parent->covered_ns = end_ns;
    }
}

static bool encloses(const struct ut_open_range *outer, const struct ut_held_range *range)
{
    const struct ut_span *span = &outer->span;
    /* Timestamps from different stages of a pipeline can put a child partly outside its parent. */
    if (outer->depth < range->depth && range->depth != UT_NO_DEPTH)
        return range->start_ns <= span->end_ns && range->end_ns >= span->start_ns;
    /* An orphan's depth counts ranges that may end before its children start. */
    if (range->depth != UT_NO_DEPTH && !outer->orphan)
        return false;
    return span->start_ns <= range->start_ns && range->start_ns < span->end_ns &&
           range->end_ns <= span->end_ns;
}

/* How many of the open ranges are its ancestors. */
static size_t count_ancestors(const struct ut_nesting *nesting, const struct ut_held_range *range)
{
    size_t count = nesting->open_count;
    while (count && !encloses(&nesting->open[count - 1], range))
        count--;
    return count;
}

static bool has_its_parent(const struct ut_nesting *nesting, const struct ut_held_range *range,
                           size_t ancestors)
{
    if (range->depth == UT_NO_DEPTH)
        return false;
    return range->depth == (ancestors ? nesting->open[ancestors - 1].depth + 1 : 0);
}

/* A label that outlasts its command buffer also spans later ones, which stand beside that. */
static void cover_outlasting(struct ut_nesting *nesting, const struct ut_held_range *range,
                             size_t ancestors)
{
    for (size_t i = ancestors + 1; i < nesting->open_count; i++) {
        if (range->start_ns >= nesting->open[ancestors].span.end_ns)
            cover(&nesting->open[i], range->start_ns, UINT64_MAX);
    }
}

static void place(struct ut_nesting *nesting, const struct ut_held_range *range, size_t ancestors,
                  bool orphan)
{
    ancestors = UT_MIN(ancestors, MAX_OPEN - 1);
    if (orphan)
        cover_outlasting(nesting, range, ancestors);
    while (nesting->open_count > ancestors)
        finish_innermost(nesting);

    struct ut_range_node *parent = &nesting->tree->gpu;
    if (ancestors) {
        cover(&nesting->open[ancestors - 1], range->start_ns, range->end_ns);
        parent = nesting->open[ancestors - 1].span.node;
    }
    struct ut_range_node *node = ut_range_tree_child(nesting->tree, parent, range->label);
    if (!node || !UT_ARRAY_RESERVE(nesting->open, nesting->open_capacity, ancestors + 1)) {
        nesting->lost++;
        return;
    }
    struct ut_open_range *open = &nesting->open[nesting->open_count++];
    *open = (struct ut_open_range){
        .span = {node, range->start_ns, range->end_ns, range->end_ns - range->start_ns,
                 range->frame, 0, range->tag},
        .covered_ns = range->start_ns,
        .depth = range->depth,
        .orphan = orphan,
    };
    /* Its children went before it: their time must not count twice. */
    if (UT_UNLIKELY(range->start_ns < nesting->given_up_ns && nesting->given_up_ns < range->end_ns))
        cover(open, range->start_ns, nesting->given_up_ns);
}

/* Places the oldest `forced` held ranges, and then, up to `end`, those whose parents are known. */
static void release(struct ut_nesting *nesting, size_t forced, size_t end)
{
    size_t first = nesting->held_first;
    for (; first < end; first++) {
        const struct ut_held_range *range = &nesting->held[first];
        size_t ancestors = count_ancestors(nesting, range);
        bool orphan = !has_its_parent(nesting, range, ancestors);
        if (orphan && first - nesting->held_first >= forced)
            break;
        place(nesting, range, ancestors, orphan);
    }
    nesting->tree->held -= first - nesting->held_first;

    size_t left = nesting->held_end - first;
    if (first && first >= left) {
        memmove(nesting->held, nesting->held + first, left * sizeof(*nesting->held));
        first = 0;
    }
    nesting->held_first = first;
    nesting->held_end = first + left;
}

static bool sorts_before(const struct ut_held_range *a, const struct ut_held_range *b)
{
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns;
    if (a->depth != UT_NO_DEPTH && b->depth != UT_NO_DEPTH)
        return a->depth < b->depth && a->end_ns >= b->end_ns;
    return a->end_ns > b->end_ns;
}

/* Whether the held range at `index` still lacks an ancestor at `depth`. */
static bool lacks_ancestor(const struct ut_nesting *nesting, size_t index, uint32_t depth)
{
    const struct ut_held_range *range = &nesting->held[index];
    if (range->depth <= depth)
        return false;
    while (index-- > nesting->held_first) {
        const struct ut_held_range *earlier = &nesting->held[index];
        if (earlier->depth <= depth)
            return earlier->depth < depth || earlier->end_ns < range->end_ns;
    }
    return true;
}

static size_t place_among_held(const struct ut_nesting *nesting, const struct ut_held_range *range)
{
    size_t index = nesting->held_end;
    while (index > nesting->held_first && sorts_before(range, &nesting->held[index - 1]))
        index--;
    /* It has waited for the parent that it starts with, so it was recorded before those. */
    if (range->start_ns == nesting->last_held_ns)
        return index;
    /* A sibling that merely overlaps an earlier one must not take that one's children. */
    if (index < nesting->held_end && range->depth != UT_NO_DEPTH &&
        !lacks_ancestor(nesting, index, range->depth))
        return nesting->held_end;
    return index;
}

static void hold(struct ut_nesting *nesting, const struct ut_held_range *range)
{
    if (!UT_ARRAY_RESERVE(nesting->held, nesting->held_capacity, nesting->held_end + 1)) {
        nesting->lost++;
        return;
    }
    size_t index = place_among_held(nesting, range);
    struct ut_held_range *slot = &nesting->held[index];
    if (index < nesting->held_end)
        memmove(slot + 1, slot, (nesting->held_end - index) * sizeof(*slot));
    *slot = *range;
    nesting->last_held_ns = range->start_ns;
    nesting->moves_left += MOVES_PER_RANGE - (int64_t)(nesting->held_end - index);
    nesting->held_end++;
    nesting->tree->held++;

    size_t count = nesting->held_end - nesting->held_first;
    if (count >= MAX_HELD || nesting->tree->held >= MAX_HELD_IN_TREE) {
        release(nesting, (count + 1) / 2, nesting->held_end);
        nesting->given_up_ns = nesting->open_count ? nesting->open[0].span.end_ns : 0;
    } else if (nesting->moves_left < 0) {
        release(nesting, count, nesting->held_end);
        nesting->moves_left = 0;
    } else if (range->depth != UT_NO_DEPTH) {
        /* No further: a late parent's first children may still follow it, having waited for it. */
        release(nesting, 0, index + 1);
    }
}

void ut_nesting_add(struct ut_nesting *nesting, uint32_t label, uint32_t tag,
                    const struct ut_event *event)
{
    struct ut_held_range range = {
        .start_ns = event->time_ns,
        .end_ns = event->time_ns + UT_MIN(event->duration_ns, UINT64_MAX - event->time_ns),
        .label = label,
        .tag = tag,
        .depth = event->depth,
        .frame = event->frame,
    };
    if (!nesting->held_end) {
        size_t ancestors = count_ancestors(nesting, &range);
        if (has_its_parent(nesting, &range, ancestors)) {
            place(nesting, &range, ancestors, false);
            return;
        }
    }
    hold(nesting, &range);
}

void ut_nesting_fini(struct ut_nesting *nesting)
{
    release(nesting, SIZE_MAX, nesting->held_end);
    while (nesting->open_count)
        finish_innermost(nesting);
    free(nesting->open);
    free(nesting->held);
    *nesting = (struct ut_nesting){
        .tree = nesting->tree,
        .finished = nesting->finished,
        .lost = nesting->lost,
    };
}
