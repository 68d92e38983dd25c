#include "analysis/worst.h"

#define MAX_SPANS 1500

void ut_worst_offer(struct ut_worst_frames *worst, const struct ut_process *process,
                    const struct ut_frame *frame)
{
    size_t rank = UT_WORST_FRAMES - 1;
    struct ut_worst_frame evicted = worst->frames[rank];
    if (frame->time_ns <= evicted.time_ns)
        return;
    free(evicted.spans.items);
    free(evicted.self_ns.items);

    for (; rank && worst->frames[rank - 1].time_ns < frame->time_ns; rank--)
        worst->frames[rank] = worst->frames[rank - 1];
    worst->frames[rank] = (struct ut_worst_frame){
        .process = process,
        .number = frame->number,
        .start_ns = frame->start_ns,
        .end_ns = frame->end_ns,
        .time_ns = frame->time_ns,
    };
    worst->quiet_until_ns = 0;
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

static void add_span(struct ut_worst_frame *frame, const struct ut_span *span, size_t path_index)
{
    uint64_t inside_ns = overlap_ns(frame, span), whole_ns = span->end_ns - span->start_ns;
    uint64_t self_ns = span->self_ns;
    if (inside_ns < whole_ns)
        self_ns = (uint64_t)((double)inside_ns * ((double)self_ns / (double)whole_ns));
    UT_RESERVE(frame->self_ns, path_index + 1);
    frame->self_ns.items[path_index] += self_ns;

    frame->span_count++;
    if (inside_ns >= frame->shortest_kept_ns)
        *UT_PUSH(frame->spans) = *span;
    while (frame->spans.count > MAX_SPANS && frame->shortest_kept_ns < UINT64_MAX / 2)
        drop_short_spans(frame);
}

void ut_worst_search(struct ut_worst_frames *worst, const struct ut_process *process,
                     const struct ut_span *span, size_t path_index)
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
            add_span(frame, span, path_index);
    }
    worst->quiet_from_ns = from_ns;
    worst->quiet_until_ns = until_ns;
}

void ut_worst_fini(struct ut_worst_frames *worst)
{
    for (size_t i = 0; i < UT_WORST_FRAMES; i++) {
        free(worst->frames[i].spans.items);
        free(worst->frames[i].self_ns.items);
    }
}
