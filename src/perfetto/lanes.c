#include "perfetto/lanes.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "model/event.h"

/* Perfetto shows no more levels than this. */
#define MAX_PATH 255

struct ut_placed_range {
    struct ut_lane_range range;
    uint64_t serial;
};

struct place {
    struct ut_lane *lane;
    size_t level;
    bool is_orphan; /* its parent has not come yet */
};

static bool contains(const struct ut_lane_range *outer, const struct ut_lane_range *inner)
{
    return outer->start_ns <= inner->start_ns && inner->end_ns <= outer->end_ns;
}

static bool may_be_ancestor(const struct ut_lane_range *outer, const struct ut_lane_range *inner)
{
    if (inner->depth == UT_NO_DEPTH)
        return contains(outer, inner) && inner->start_ns < outer->end_ns;
    return outer->depth < inner->depth;
}

static bool is_idle(const struct ut_lane *lane, size_t level, uint64_t time_ns)
{
    return level == lane->length || lane->path[level].range.end_ns <= time_ns;
}

/* The parent is the latest range that can be one, whichever lane that went to. */
static struct place place_under_parent(struct ut_lanes *lanes, const struct ut_lane_range *range)
{
    struct place place = {0};
    const struct ut_placed_range *parent = NULL;
    for (size_t i = 0; i < lanes->count; i++) {
        struct ut_lane *lane = &lanes->lanes[i];
        size_t level = lane->length;
        while (level && !may_be_ancestor(&lane->path[level - 1].range, range))
            level--;
        if (level && (!parent || lane->path[level - 1].serial > parent->serial)) {
            parent = &lane->path[level - 1];
            place = (struct place){.lane = lane, .level = level};
        }
    }
    bool fits = parent && place.level < MAX_PATH && contains(&parent->range, range) &&
                is_idle(place.lane, place.level, range->start_ns);
    bool is_orphan = range->depth != 0 && range->depth != UT_NO_DEPTH &&
                     (!parent || parent->range.end_ns <= range->start_ns);
    return fits ? place : (struct place){.is_orphan = is_orphan};
}

/* With an equal start, Perfetto would take the child, which it has seen first, for the parent. */
static bool is_late_parent(const struct ut_lane *lane, const struct ut_lane_range *range)
{
    const struct ut_orphans *orphans = &lane->orphans;
    return range->depth < orphans->depth && orphans->idle_since_ns <= range->start_ns &&
           range->start_ns < orphans->start_ns && lane->path[0].range.end_ns <= range->end_ns;
}

static struct ut_lane *lane_for_root(struct ut_lanes *lanes, const struct ut_lane_range *range)
{
    struct ut_lane *first_to_end = lanes->lanes;
    for (size_t i = 0; i < lanes->count; i++) {
        struct ut_lane *lane = &lanes->lanes[i];
        if (is_idle(lane, 0, range->start_ns) || is_late_parent(lane, range))
            return lane;
        if (lane->path[0].range.end_ns < first_to_end->path[0].range.end_ns)
            first_to_end = lane;
    }
    if (lanes->count == UT_MAX_LANES)
        return first_to_end;
    if (!UT_ARRAY_RESERVE(lanes->lanes, lanes->capacity, lanes->count + 1))
        return NULL;
    return &lanes->lanes[lanes->count++];
}

static void note_orphan(struct ut_lane *lane, const struct ut_lane_range *range)
{
    struct ut_orphans *orphans = &lane->orphans;
    if (!orphans->depth) {
        *orphans = (struct ut_orphans){range->depth, range->start_ns,
                                       lane->length ? lane->path[0].range.end_ns : 0};
    } else {
        orphans->depth = UT_MIN(orphans->depth, range->depth);
        orphans->start_ns = UT_MIN(orphans->start_ns, range->start_ns);
    }
}

struct ut_lane *ut_lanes_place(struct ut_lanes *lanes, struct ut_lane_range range)
{
    struct place place = place_under_parent(lanes, &range);
    struct ut_lane *lane = place.lane ? place.lane : lane_for_root(lanes, &range);
    if (!lane || !UT_ARRAY_RESERVE(lane->path, lane->capacity, place.level + 1))
        return NULL;
    if (place.is_orphan)
        note_orphan(lane, &range);
    /* Orphans deeper than this range stop waiting: either it is their parent, or none will come. */
    for (size_t i = 0; i < lanes->count; i++) {
        if (range.depth < lanes->lanes[i].orphans.depth)
            lanes->lanes[i].orphans.depth = 0;
    }
    lane->path[place.level] = (struct ut_placed_range){range, ++lanes->placed};
    lane->length = place.level + 1;
    return lane;
}

void ut_lanes_fini(struct ut_lanes *lanes)
{
    for (size_t i = 0; i < lanes->count; i++)
        free(lanes->lanes[i].path);
    free(lanes->lanes);
}
