#include "analysis/worst.h"

#define MAX_SPANS 1500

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
    free(worst->frames[rank].spans.items);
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

static uint64_t overlap_ns(const struct ut_worst_frame *frame, const struct ut_span *span)
{
    return UT_MIN(span->end_ns, frame->end_ns) - UT_MAX(span->start_ns, frame->start_ns);
}

static void drop_short_spans(struct ut_worst_frame *frame)
{
    frame->shortest_kept_ns += frame->shortest_kept_ns / 4 + 1;
    size_t kept = 0;
    for (size_t i = 0; i < frame->spans.count; i++) {
        if (overlap_ns(frame, &frame->spans.items[i]) >= frame->shortest_kept_ns)
            frame->spans.items[kept++] = frame->spans.items[i];
    }
    frame->spans.count = kept;
}

static void add_span(struct ut_worst_frame *frame, const struct ut_span *span)
{
    uint64_t inside_ns = overlap_ns(frame, span);
    frame->span_count++;
    if (inside_ns >= frame->shortest_kept_ns)
        *UT_PUSH(frame->spans) = *span;
    while (frame->spans.count > MAX_SPANS && frame->shortest_kept_ns < UINT64_MAX / 2)
        drop_short_spans(frame);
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
        if (span->end_ns > frame->start_ns && frame->process == process) {
            ut_profile_add(&frame->profile, hotspots, span, detail);
            add_span(frame, span);
        }
    }
    worst->clear_from_ns = from_ns;
    worst->clear_until_ns = until_ns;
}

void ut_worst_fini(struct ut_worst_frames *worst)
{
    for (size_t i = 0; i < UT_WORST_FRAMES; i++) {
        free(worst->frames[i].spans.items);
        ut_profile_fini(&worst->frames[i].profile);
    }
}
