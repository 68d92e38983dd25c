#include "capture/fibers.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"

enum {
    MIN_EVICTION_COUNT = 1024,
    MAX_UNANNOUNCED = 4096,
    /* The size of an unannounced fiber's stack is unknown. Two stack pointers this close are taken
     * to be on one stack. A scope that is further from its parent only gets a track of its own. */
    SAME_STACK_DISTANCE = 4096,
};

/* These keep the two kinds of track apart from each other, and from the program's named tracks. */
#define ANNOUNCED_SALT UINT64_C(0x6669626572000001)
#define UNANNOUNCED_SALT UINT64_C(0x6669626572000002)

/* The track's state is repeated here, so that a search reads only this array. */
struct ut_unannounced_fiber {
    struct ut_known_track *track;
    uint64_t stack_pointer; /* of its innermost scope; 0 for a coroutine's */
    bool is_empty;
};

static struct ut_known_track *make_track(struct ut_tracks *tracks, uint64_t salt, uint64_t key,
                                         struct ut_text name)
{
    struct ut_known_track *track = ut_tracks_other(
        tracks, &(struct ut_track){
                    .kind = UT_TRACK_NAMED, .uuid = ut_hash_number(key) ^ salt, .name = name});
    if (track)
        track->is_fibers = true;
    return track;
}

/* Ends the tracks that have no open scope, since programs do not say when a fiber is destroyed. The
 * uuid comes from the fiber's id, so one that runs again gets the same track. */
static void evict_empty_tracks(struct ut_fibers *fibers, struct ut_tracks *tracks)
{
    struct ut_map *map = &fibers->announced;
    for (size_t i = 0; i < map->capacity;) {
        struct ut_known_track *track = map->slots[i].value;
        if (track && !track->scopes.count) {
            ut_map_remove(map, map->slots[i].key); /* which may move another into this slot */
            ut_tracks_end(tracks, track);
        } else {
            i++;
        }
    }
    fibers->eviction_count = map->count + UT_MAX(map->count / 4, MIN_EVICTION_COUNT);
}

static struct ut_known_track *announced_track(struct ut_fibers *fibers, struct ut_tracks *tracks,
                                              struct ut_fiber fiber)
{
    const struct ut_text name =
        fiber.name ? ut_intern_text(&tracks->stream->names, fiber.name) : UT_TEXT("Fiber");
    struct ut_known_track *track = ut_map_get(&fibers->announced, fiber.id);
    if (track) {
        ut_tracks_rename(tracks, track, name);
        return track;
    }
    if (fibers->announced.count >= fibers->eviction_count)
        evict_empty_tracks(fibers, tracks);
    track = make_track(tracks, ANNOUNCED_SALT, fiber.id, name);
    return track && ut_map_put(&fibers->announced, fiber.id, track) ? track : NULL;
}

static struct ut_known_track *empty_unannounced_track(struct ut_fibers *fibers,
                                                      struct ut_tracks *tracks)
{
    for (size_t i = 0; i < fibers->unannounced_count; i++) {
        if (fibers->unannounced[i].is_empty)
            return fibers->unannounced[i].track;
    }
    const size_t number = fibers->unannounced_count + 1;
    if (number > MAX_UNANNOUNCED ||
        !UT_ARRAY_RESERVE(fibers->unannounced, fibers->unannounced_capacity, number))
        return NULL;
    char name[48];
    snprintf(name, sizeof(name), "Fibers and coroutines %zu", number);
    struct ut_known_track *track = make_track(tracks, UNANNOUNCED_SALT, number, ut_text_of(name));
    if (track) {
        track->unannounced_number = (uint32_t)number;
        fibers->unannounced[fibers->unannounced_count++] =
            (struct ut_unannounced_fiber){track, 0, true};
    }
    return track;
}

struct ut_known_track *ut_fibers_find(const struct ut_fibers *fibers, struct ut_fiber fiber,
                                      uint64_t stack_pointer)
{
    if (fiber.id)
        return ut_map_get(&fibers->announced, fiber.id);
    struct ut_known_track *nearest = NULL;
    uint64_t least = SAME_STACK_DISTANCE;
    for (size_t i = 0; stack_pointer && i < fibers->unannounced_count; i++) {
        const uint64_t other = fibers->unannounced[i].stack_pointer;
        const uint64_t distance = UT_MAX(other, stack_pointer) - UT_MIN(other, stack_pointer);
        if (distance < least) {
            least = distance;
            nearest = fibers->unannounced[i].track;
        }
    }
    return nearest;
}

struct ut_known_track *ut_fibers_track_for_begin(struct ut_fibers *fibers, struct ut_tracks *tracks,
                                                 struct ut_fiber fiber, uint64_t stack_pointer)
{
    if (fiber.id)
        return announced_track(fibers, tracks, fiber);
    struct ut_known_track *track = ut_fibers_find(fibers, fiber, stack_pointer);
    return track ? track : empty_unannounced_track(fibers, tracks);
}

void ut_fibers_update(struct ut_fibers *fibers, struct ut_known_track *track)
{
    if (!track->unannounced_number)
        return;
    struct ut_unannounced_fiber *unannounced = &fibers->unannounced[track->unannounced_number - 1];
    unannounced->is_empty = track->scopes.count == 0;
    unannounced->stack_pointer = ut_scope_stack_top(&track->scopes)->stack_pointer;
    /* The next fiber that takes the track has no ends to ignore. */
    if (unannounced->is_empty)
        track->scopes.root.ends_to_ignore = 0;
}

void ut_fibers_fini(struct ut_fibers *fibers)
{
    ut_map_fini(&fibers->announced);
    ut_map_fini(&fibers->by_token);
    free(fibers->unannounced);
}
