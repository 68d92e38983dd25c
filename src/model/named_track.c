#include "model/named_track.h"

#include <stdlib.h>

#include "base/bytes.h"

#define MAX_EDGES 4096

static void remove_edge(struct ut_named_track *track, size_t index)
{
    track->count--;
    memmove(&track->edges[index], &track->edges[index + 1],
            (track->count - index) * sizeof(*track->edges));
}

bool ut_named_track_reserve(struct ut_named_track *track)
{
    /* Evict the end that has waited longest, since its begin is the least likely to come. */
    for (size_t i = 0; track->count == MAX_EDGES && i < track->count; i++) {
        if (track->edges[i].is_end)
            remove_edge(track, i);
    }
    return track->count < MAX_EDGES &&
           UT_ARRAY_RESERVE(track->edges, track->capacity, track->count + 1);
}

bool ut_named_track_pair(struct ut_named_track *track, struct ut_edge edge, struct ut_edge *partner)
{
    size_t nearest = track->count;
    uint64_t shortest_ns = UINT64_MAX;
    for (size_t i = 0; i < track->count; i++) {
        const struct ut_edge *other = &track->edges[i];
        uint64_t begin_ns = edge.is_end ? other->time_ns : edge.time_ns;
        uint64_t end_ns = edge.is_end ? edge.time_ns : other->time_ns;
        if (other->is_end != edge.is_end && begin_ns <= end_ns &&
            end_ns - begin_ns <= shortest_ns) {
            shortest_ns = end_ns - begin_ns;
            nearest = i;
        }
    }
    if (nearest < track->count) {
        *partner = track->edges[nearest];
        remove_edge(track, nearest);
        return true;
    }
    if (ut_named_track_reserve(track))
        track->edges[track->count++] = edge;
    return false;
}

void ut_named_track_fini(struct ut_named_track *track)
{
    free(track->edges);
}
