#include "perfetto/overlap.h"

#include "base/macros.h"

/* Once a label has ended inside a later command buffer or pass, the work that follows there has the
 * depth of that command buffer or pass. It may end with it too, but has not waited for it. */
static bool is_inside(const struct ut_drawn_range *outer, enum u_trace_role role, uint64_t end_ns)
{
    return outer->end_ns == end_ns && outer->role != role &&
           (outer->role == U_TRACE_ROLE_CONTAINER || outer->role == U_TRACE_ROLE_PASS);
}

uint64_t ut_overlap_drawn_start(struct ut_overlap *overlap, const struct ut_event *event)
{
    const uint32_t depth = event->depth;
    if (depth >= UT_MAX_OVERLAP_DEPTH)
        return event->time_ns;
    const bool is_range = event->type == UT_EVENT_RANGE;
    const uint64_t start_ns = event->time_ns;
    const uint64_t end_ns = is_range ? start_ns + event->duration_ns : UINT64_MAX;

    /* A range that ends first overtook the other, and one that starts first came late. Neither
     * waited for it. */
    uint64_t drawn_ns = start_ns, blocks_until_ns = end_ns;
    const struct ut_drawn_range *sibling = &overlap->latest[depth];
    if (overlap->known >> depth & 1 && sibling->start_ns <= start_ns && sibling->end_ns <= end_ns &&
        !is_inside(sibling, event->role, end_ns))
        drawn_ns = UT_MAX(drawn_ns, sibling->end_ns);
    if (depth && overlap->known >> (depth - 1) & 1) {
        const struct ut_drawn_range *parent = sibling - 1;
        if (parent->start_ns <= start_ns && parent->drawn_start_ns <= end_ns)
            drawn_ns = UT_MAX(drawn_ns, parent->drawn_start_ns);
        /* A label that ends in a later command buffer does not hold that one up. */
        if (event->role == U_TRACE_ROLE_LABEL && start_ns <= parent->end_ns)
            blocks_until_ns = UT_MIN(end_ns, parent->end_ns);
    }

    if (is_range) {
        overlap->latest[depth] =
            (struct ut_drawn_range){start_ns, drawn_ns, blocks_until_ns, event->role};
        overlap->known |= UINT32_C(1) << depth;
    }
    return drawn_ns;
}
