#include "capture/scopes.h"

static bool is_fiber(const struct ut_known_track *track)
{
    return track->track.kind != UT_TRACK_THREAD;
}

static void end_innermost(struct ut_scopes *scopes, struct ut_known_track *track, uint64_t time_ns,
                          bool is_abandoned)
{
    struct ut_event event = {.track = &track->track, .time_ns = time_ns};
    if (is_abandoned) {
        const struct ut_arg mark = ut_abandoned_arg();
        event.type = UT_EVENT_ARGS;
        event.args = &mark;
        event.arg_count = 1;
        ut_stream_write(scopes->tracks->stream, &event);
        event.args = NULL;
        event.arg_count = 0;
    }
    event.type = UT_EVENT_END;
    ut_stream_write(scopes->tracks->stream, &event);

    const uint64_t token = ut_scope_stack_top(&track->scopes)->token;
    ut_scope_stack_pop(&track->scopes, is_abandoned);
    if (is_fiber(track)) {
        /* Under AddressSanitizer, nested scopes that begin in one tick have the same token. */
        if (token != ut_scope_stack_top(&track->scopes)->token)
            ut_map_remove(&scopes->fibers.by_token, token);
        ut_fibers_update(&scopes->fibers, track);
    }
}

static void abandon_down_to(struct ut_scopes *scopes, struct ut_known_track *track, size_t count,
                            uint64_t time_ns)
{
    while (track->scopes.count > count)
        end_innermost(scopes, track, time_ns, true);
}

bool ut_scopes_begin(struct ut_scopes *scopes, struct ut_known_track *track,
                     const struct ut_stack_entry *scope, struct ut_event *event)
{
    abandon_down_to(scopes, track, ut_scope_stack_count_live(&track->scopes, scope),
                    event->time_ns);
    if (!ut_scope_stack_reserve(&track->scopes, scope) ||
        (is_fiber(track) && scope->token &&
         !ut_map_put(&scopes->fibers.by_token, scope->token, track)))
        return false;
    ut_scope_stack_push(&track->scopes, scope);
    if (is_fiber(track))
        ut_fibers_update(&scopes->fibers, track);
    ut_tracks_write(scopes->tracks, track, event);
    return true;
}

void ut_scopes_add_args(struct ut_scopes *scopes, struct ut_known_track *track,
                        uint64_t stack_pointer, struct ut_event *event)
{
    abandon_down_to(scopes, track, ut_scope_stack_count_live_at(&track->scopes, stack_pointer),
                    event->time_ns);
    if (track->scopes.count)
        ut_tracks_write(scopes->tracks, track, event);
}

void ut_scopes_end(struct ut_scopes *scopes, struct ut_known_track *track, size_t index,
                   uint64_t time_ns)
{
    if (index >= track->scopes.count)
        return;
    abandon_down_to(scopes, track, index + 1, time_ns);
    end_innermost(scopes, track, time_ns, false);
}

void ut_scopes_abandon(struct ut_scopes *scopes, struct ut_known_track *track, size_t index,
                       uint64_t time_ns)
{
    abandon_down_to(scopes, track, index, time_ns);
    ut_scope_stack_top(&track->scopes)->ends_to_ignore = 0;
}

void ut_scopes_fini(struct ut_scopes *scopes)
{
    ut_fibers_fini(&scopes->fibers);
}
