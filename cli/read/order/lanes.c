#include "read/order/lanes.h"

#include <stdlib.h>

#include "base/hash.h"
#include "read/bounds.h"

/* Bounds the search for a lane in which a slice nests, where very many overlap. */
#define MAX_LANES_TRIED 8

struct end {
    struct ut_sort_key moment;
    bool is_unfinished;
};

struct lane {
    const struct ut_track *track; /* the reader's own for the first lane, else `added` */
    struct ut_track added;
    struct track_lanes *owner;
    struct lane *next_of_track;
    struct lane *previous, *next; /* among the busy lanes of its stack; `next` among the idle too */
    uint64_t stack;
    struct end *open;
    size_t depth, capacity;
    bool has_events; /* since its track last ended */
};

struct track_lanes {
    struct lane first;
    struct lane *idle; /* of the added ones */
    uint64_t added_count;
};

static struct track_lanes *lanes_of(struct ut_slice_lanes *lanes, const struct ut_track *track)
{
    struct track_lanes *known = ut_map_get(&lanes->by_track, track->index);
    if (known)
        return known;
    known = calloc(1, sizeof(*known));
    if (!known || !ut_map_put(&lanes->by_track, track->index, known)) {
        free(known);
        return NULL;
    }
    known->first.track = track;
    known->first.owner = known;
    return known;
}

static struct lane *add_lane(struct ut_slice_lanes *lanes, struct track_lanes *owner)
{
    struct lane *lane = malloc(sizeof(*lane));
    if (!lane)
        return NULL;
    *lane = (struct lane){.track = &lane->added,
                          .added = *owner->first.track,
                          .owner = owner,
                          .next_of_track = owner->first.next_of_track};
    lane->added.index = (*lanes->track_count)++;
    lane->added.kind = UT_TRACK_NAMED;
    lane->added.uuid = ut_hash_number(ut_hash_number(lane->added.uuid) + ++owner->added_count);
    return owner->first.next_of_track = lane;
}

static struct lane *take_idle_lane(struct ut_slice_lanes *lanes, const struct ut_track *track)
{
    struct track_lanes *owner = lanes_of(lanes, track);
    if (!owner || !owner->first.depth)
        return owner ? &owner->first : NULL;
    struct lane *lane = owner->idle;
    if (!lane)
        return add_lane(lanes, owner);
    owner->idle = lane->next;
    return lane;
}

/* NULL when memory runs out. */
static struct lane *choose_lane(struct ut_slice_lanes *lanes, const struct ut_track *track,
                                struct ut_slice_extent extent)
{
    struct lane *oldest = ut_map_get(&lanes->by_stack, extent.stack), *lane = oldest;
    for (int tried = 0; lane && tried < MAX_LANES_TRIED; tried++, lane = lane->next) {
        if (lane->open[lane->depth - 1].moment.time_ns >= extent.end.time_ns)
            return lane;
    }
    lane = take_idle_lane(lanes, track);
    if (!lane || (!oldest && !ut_map_put(&lanes->by_stack, extent.stack, lane)))
        return NULL;
    lane->stack = extent.stack;
    lane->previous = oldest;
    lane->next = oldest ? oldest->next : NULL;
    if (lane->next)
        lane->next->previous = lane;
    if (oldest)
        oldest->next = lane;
    return lane;
}

static void make_idle(struct ut_slice_lanes *lanes, struct lane *lane)
{
    if (lane->next)
        lane->next->previous = lane->previous;
    if (lane->previous)
        lane->previous->next = lane->next;
    else if (lane->next)
        ut_map_put(&lanes->by_stack, lane->stack, lane->next); /* replacing cannot fail */
    else
        ut_map_remove(&lanes->by_stack, lane->stack);
    if (lane != &lane->owner->first) {
        lane->next = lane->owner->idle;
        lane->owner->idle = lane;
    }
}

static void write_bare(struct ut_slice_lanes *lanes, struct lane *lane, enum ut_event_type type,
                       uint64_t time_ns)
{
    lane->has_events = type != UT_EVENT_TRACK_END;
    lanes->sink->write(lanes->sink,
                       &(struct ut_event){.type = type, .track = lane->track, .time_ns = time_ns});
}

/* Ending the track is what tells a sink that the scopes still open on it are unfinished. */
static void end_innermost(struct ut_slice_lanes *lanes, struct lane *lane)
{
    const struct end *end = &lane->open[--lane->depth];
    if (!end->is_unfinished)
        write_bare(lanes, lane, UT_EVENT_END, end->moment.time_ns);
    else if (lane->has_events)
        write_bare(lanes, lane, UT_EVENT_TRACK_END, 0);
    if (!lane->depth)
        make_idle(lanes, lane);
}

void ut_slice_lanes_advance(struct ut_slice_lanes *lanes, struct ut_sort_key moment)
{
    while (lanes->ends.count && !ut_sort_key_precedes(moment, lanes->ends.items[0].moment))
        end_innermost(lanes, ut_heap_pop(&lanes->ends).data);
}

void ut_slice_lanes_begin(struct ut_slice_lanes *lanes, struct ut_event *event,
                          struct ut_slice_extent extent)
{
    if (lanes->ends.count == UT_LIMIT_OPEN_SLICES) {
        ut_input_fail(lanes->input, UT_TOO_MANY_OPEN_SLICES);
        return;
    }
    struct lane *lane = choose_lane(lanes, event->track, extent);
    if (lane && lane->depth && ut_sort_key_precedes(lane->open[lane->depth - 1].moment, extent.end))
        extent.end = lane->open[lane->depth - 1].moment;
    if (!lane || !UT_ARRAY_RESERVE(lane->open, lane->capacity, lane->depth + 1) ||
        !ut_heap_push(&lanes->ends, (struct ut_heap_item){.moment = extent.end, .data = lane})) {
        ut_input_out_of_memory(lanes->input);
        return;
    }
    lane->open[lane->depth++] = (struct end){extent.end, extent.is_unfinished};
    lane->has_events = true;
    event->track = lane->track;
    lanes->sink->write(lanes->sink, event);
}

const struct ut_track *ut_slice_lanes_find(const struct ut_slice_lanes *lanes, uint64_t stack,
                                           const struct ut_track *track)
{
    const struct lane *lane = ut_map_get(&lanes->by_stack, stack);
    return lane ? lane->track : track;
}

void ut_slice_lanes_fini(struct ut_slice_lanes *lanes)
{
    ut_slice_lanes_advance(lanes, (struct ut_sort_key){UINT64_MAX, UINT64_MAX});
    for (size_t i = 0; i < lanes->by_track.capacity; i++) {
        struct track_lanes *owner = lanes->by_track.slots[i].value;
        if (!owner)
            continue;
        for (struct lane *lane; (lane = owner->first.next_of_track);) {
            owner->first.next_of_track = lane->next_of_track;
            if (lane->has_events)
                write_bare(lanes, lane, UT_EVENT_TRACK_END, 0);
            free(lane->open);
            free(lane);
        }
        free(owner->first.open);
        free(owner);
    }
    ut_map_fini(&lanes->by_track);
    ut_map_fini(&lanes->by_stack);
    free(lanes->ends.items);
}
