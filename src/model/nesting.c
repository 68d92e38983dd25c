/* A range that has a depth is placed at once under the latest range of the depth above. If its
 * parent has not come yet, or it has no depth, it is held back, and so is every later range. When
 * the parent comes, it is sorted in ahead of its children, and the held ranges are placed. */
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
    uint32_t label, depth, frame, submission, tag;
    enum u_trace_role role;
};

struct ut_open_range {
    struct ut_claim claim;
    uint64_t container_end_ns; /* of the outermost container around it, or 0 outside any */
    uint32_t depth;
    enum u_trace_role role;
    bool is_in_pass;
    bool orphan; /* the range that it was recorded in has not come, or does not enclose it */
};

static void deliver(struct ut_nesting *nesting, struct ut_claim *claim)
{
    ut_charging_charge(&nesting->charging, claim, UINT64_MAX);
    const struct ut_span *span = &claim->span;
    if (nesting->finished)
        nesting->finished(nesting, span);
    else
        ut_range_node_add(span->node, span->end_ns - span->start_ns, span->self_ns);
}

static void deliver_waiting(struct ut_nesting *nesting, uint64_t now_ns)
{
    for (struct ut_claim *claim; (claim = ut_charging_next(&nesting->charging, now_ns));)
        deliver(nesting, claim);
}

/* `now_ns` is the start of the next range. One that overlaps this range may yet end before it. */
static void finish_innermost(struct ut_nesting *nesting, uint64_t now_ns)
{
    struct ut_claim *claim = &nesting->open[--nesting->open_count].claim;
    claim->turn_ns = UT_MAX(claim->turn_ns, claim->until_ns);
    if (nesting->open_count) {
        struct ut_claim *parent = &nesting->open[nesting->open_count - 1].claim;
        parent->turn_ns = UT_MAX(parent->turn_ns, claim->turn_ns);
    }
    nesting->finished_ns = claim->turn_ns;

    bool its_turn = !nesting->charging.waiting_count && claim->turn_ns <= now_ns;
    if (UT_LIKELY(its_turn) || !ut_charging_wait(&nesting->charging, claim))
        deliver(nesting, claim);
    else
        deliver_waiting(nesting, now_ns);
}

/* Charges the unfinished ranges for the time before `until_ns`. */
static void charge_early(struct ut_nesting *nesting, uint64_t until_ns)
{
    struct ut_charging *charging = &nesting->charging;
    for (size_t i = 0; i < charging->waiting_count; i++)
        ut_charging_charge(charging, ut_charging_waiting(charging, i), until_ns);
    for (size_t i = nesting->open_count; i-- > 0;)
        ut_charging_charge(charging, &nesting->open[i].claim, until_ns);
}

static bool is_one_command(enum u_trace_role role)
{
    return role == U_TRACE_ROLE_DRAW || role == U_TRACE_ROLE_DISPATCH;
}

static bool encloses(const struct ut_open_range *outer, const struct ut_held_range *range)
{
    const struct ut_span *span = &outer->claim.span;
    /* Timestamps from different stages of a pipeline can put a child partly outside its parent. */
    if (outer->depth < range->depth && range->depth != UT_NO_DEPTH)
        return range->start_ns <= span->end_ns && range->end_ns >= span->start_ns;
    /* An orphan's depth includes ranges that have ended since, so its children may be no deeper. */
    if (range->depth != UT_NO_DEPTH && !outer->orphan)
        return false;
    /* Work that ran beside a draw or a dispatch can start or end in the same tick as it. */
    if (is_one_command(outer->role) && range->role != U_TRACE_ROLE_NONE)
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

/* For a range in which the queue may be idle, such as a label around several command buffers. */
static void charge_nothing(struct ut_claim *claim)
{
    claim->until_ns = claim->span.self_ns = 0;
    claim->span.busy = false;
}

/* A label may end in a later command buffer. The queue may be idle until that one starts. */
static void charge_within_container(struct ut_open_range *label)
{
    if (label->container_end_ns) {
        label->claim.until_ns = UT_MIN(label->claim.until_ns, label->container_end_ns);
        label->claim.span.busy = false;
    }
}

/* While a queue waits for another, the time belongs to that one's work. Neither the wait nor the
 * ranges around it are charged for it. */
static void skip_wait(struct ut_nesting *nesting, struct ut_open_range *wait)
{
    charge_nothing(&wait->claim);
    charge_early(nesting, wait->claim.span.start_ns);
    for (struct ut_open_range *outer = nesting->open; outer != wait; outer++)
        outer->claim.from_ns = UT_MAX(outer->claim.from_ns, wait->claim.span.end_ns);
}

/* Decides what the innermost open range may be charged for, and what it shows about those that
 * enclose it. */
static void apply_role(struct ut_nesting *nesting)
{
    struct ut_open_range *open = &nesting->open[nesting->open_count - 1];
    struct ut_open_range *parent = open == nesting->open ? NULL : open - 1;
    open->container_end_ns = parent ? parent->container_end_ns : 0;
    open->claim.span.busy = open->claim.span.end_ns > open->container_end_ns;

    /* Where a trace gives no roles, having children is the sign of a label. */
    if (parent && parent->role == U_TRACE_ROLE_NONE)
        charge_within_container(parent);
    /* OpenGL has no command buffers. Between the ranges in a label, its queue may be idle. */
    open->is_in_pass = parent && (parent->is_in_pass || parent->role == U_TRACE_ROLE_PASS);
    if (nesting->times_all_work && parent && parent->role == U_TRACE_ROLE_LABEL &&
        !parent->container_end_ns && !parent->is_in_pass)
        charge_nothing(&parent->claim);
    if (open->role == U_TRACE_ROLE_LABEL) {
        charge_within_container(open);
    } else if (open->role == U_TRACE_ROLE_INTERVAL) {
        charge_nothing(&open->claim);
    } else if (open->role == U_TRACE_ROLE_WAIT_GPU) {
        skip_wait(nesting, open);
    } else if (open->role == U_TRACE_ROLE_CONTAINER && !open->container_end_ns) {
        open->container_end_ns = open->claim.span.end_ns;
        for (struct ut_open_range *outer = nesting->open; outer != open; outer++)
            charge_nothing(&outer->claim);
    }
}

static void place(struct ut_nesting *nesting, const struct ut_held_range *range, size_t ancestors,
                  bool orphan)
{
    ancestors = UT_MIN(ancestors, MAX_OPEN - 1);
    while (nesting->open_count > ancestors)
        finish_innermost(nesting, range->start_ns);
    uint64_t overflow_ns = ut_charging_overflow_ns(&nesting->charging);
    if (UT_UNLIKELY(overflow_ns)) {
        charge_early(nesting, overflow_ns);
        ut_charging_forget(&nesting->charging, overflow_ns);
    }

    struct ut_range_node *parent =
        ancestors ? nesting->open[ancestors - 1].claim.span.node : &nesting->tree->gpu;
    struct ut_range_node *node = ut_range_tree_child(nesting->tree, parent, range->label);
    if (!node || !UT_ARRAY_RESERVE(nesting->open, nesting->open_capacity, ancestors + 1)) {
        nesting->lost++;
        return;
    }
    bool follows = range->start_ns < nesting->finished_ns && nesting->finished_ns <= range->end_ns;
    nesting->overlapped |= follows;
    struct ut_open_range *open = &nesting->open[nesting->open_count++];
    open->claim.span = (struct ut_span){
        .node = node,
        .start_ns = range->start_ns,
        .end_ns = range->end_ns,
        .charged_from_ns = follows ? nesting->finished_ns : range->start_ns,
        .frame = range->frame,
        .submission = range->submission,
        .tag = range->tag,
    };
    open->claim.from_ns = range->start_ns;
    open->claim.until_ns = range->end_ns;
    open->claim.turn_ns = 0;
    open->depth = range->depth;
    open->role = range->role;
    open->orphan = orphan;
    apply_role(nesting);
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
    /* Ranges that have a depth and start together come in the order in which they were recorded. */
    return (a->depth == UT_NO_DEPTH || b->depth == UT_NO_DEPTH) && a->end_ns > b->end_ns;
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
    /* Pairing delays a range that starts at the same time as an open parent. Such a range was
     * recorded before the held ones that start later. */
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
    } else if (nesting->moves_left < 0) {
        release(nesting, count, nesting->held_end);
        nesting->moves_left = 0;
    } else if (range->depth != UT_NO_DEPTH) {
        /* Stop at this range: if it is a late parent, children that start with it may follow. */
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
        .role = event->role,
        .submission = ut_span_submission(event->submission_id),
        .depth = event->depth,
        .frame = event->frame,
    };
    nesting->times_all_work = event->track && event->track->level == UT_LEVEL_INTERPOSER;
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
        finish_innermost(nesting, UINT64_MAX);
    deliver_waiting(nesting, UINT64_MAX);
    ut_charging_fini(&nesting->charging);
    free(nesting->open);
    free(nesting->held);
    *nesting = (struct ut_nesting){
        .tree = nesting->tree,
        .finished = nesting->finished,
        .overlapped = nesting->overlapped,
        .lost = nesting->lost,
    };
}
