#include "analysis/worst.h"

static bool is_worse(const struct ut_frame *frame, const struct ut_worst_frame *other)
{
    return other->process ? frame->time_ns + other->process->typical_ns >
                                other->time_ns + frame->process->typical_ns
                          : frame->time_ns != 0;
}

void ut_worst_offer(struct ut_worst_frames *worst, const struct ut_frame *frame)
{
    size_t rank = UT_WORST_FRAMES - 1;
    if (!is_worse(frame, &worst->frames[rank]))
        return;
    ut_profile_fini(&worst->frames[rank].profile);

    for (; rank && is_worse(frame, &worst->frames[rank - 1]); rank--)
        worst->frames[rank] = worst->frames[rank - 1];
    worst->frames[rank] = (struct ut_worst_frame){
        .process = frame->process,
        .number = frame->number,
        .start_ns = frame->start_ns,
        .end_ns = frame->end_ns,
        .time_ns = frame->time_ns,
        .profile = {.start_ns = frame->start_ns, .end_ns = frame->end_ns, .track = frame->track},
    };
    worst->clear_until_ns = 0;
}

void ut_worst_search(struct ut_worst_frames *worst, const struct ut_hotspots *hotspots,
                     const struct ut_process *process, const struct ut_span *span, uint32_t detail)
{
    uint64_t from_ns = 0, until_ns = UINT64_MAX;
    for (size_t i = 0; i < UT_WORST_FRAMES && worst->frames[i].process; i++) {
        struct ut_worst_frame *frame = &worst->frames[i];
        if (frame->end_ns <= span->start_ns) {
            from_ns = UT_MAX(from_ns, frame->end_ns);
            continue;
        }
        until_ns = UT_MIN(until_ns, frame->start_ns);
        if (span->end_ns > frame->start_ns && frame->process == process)
            ut_profile_add(&frame->profile, hotspots, span, detail);
    }
    worst->clear_from_ns = from_ns;
    worst->clear_until_ns = until_ns;
}

void ut_worst_fini(struct ut_worst_frames *worst)
{
    for (size_t i = 0; i < UT_WORST_FRAMES; i++)
        ut_profile_fini(&worst->frames[i].profile);
}
