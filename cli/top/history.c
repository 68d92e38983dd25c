#include "top/history.h"

#include "report/sentences.h"
#include "report/terminal.h"

/* A cause with less than this part of the delay is left out. */
#define LEAST_CAUSE 20

void ut_continue_trends(struct ut_figures *figures, const struct ut_figures *earlier)
{
    const bool is_comparable =
        earlier && ut_figures_are_per_frame(earlier) == ut_figures_are_per_frame(figures);
    for (size_t i = 0; i < figures->rows.count; i++) {
        struct ut_top_row *row = &figures->rows.items[i];
        const struct ut_top_row *before = is_comparable ? ut_figures_row(earlier, row->key) : NULL;
        if (before)
            memcpy(row->trend, before->trend + 1, sizeof(row->trend) - sizeof(row->trend[0]));
        row->trend[UT_TREND_STEPS - 1] = row->cost_ns;
    }
}

static void describe_causes(struct ut_bytes *out, const struct ut_analysis *analysis,
                            const struct ut_causes *causes)
{
    ut_bytes_clear(out);
    for (size_t i = 0; i < causes->count; i++) {
        const struct ut_cause *cause = &causes->causes[i];
        if (cause->delay_ns < causes->delay_ns / LEAST_CAUSE)
            continue;
        ut_bytes_printf(out, "%s+%s ", out->size ? ", " : "",
                        ut_duration((double)cause->delay_ns).text);
        if (cause->hotspot)
            ut_bytes_printf(out, "%s ", cause->hotspot->gpu ? "GPU" : "CPU");
        ut_append_cause(out, analysis, cause);
    }
}

static struct ut_hitch *find(struct ut_hitches *hitches, const struct ut_worst_frame *frame)
{
    for (size_t i = 0; i < hitches->count; i++) {
        struct ut_hitch *hitch = &hitches->latest[i];
        if (hitch->pid == frame->process->pid && hitch->end_ns == frame->end_ns)
            return hitch;
    }
    return NULL;
}

/* NULL for a frame that is older than all of a full list. */
static struct ut_hitch *insert(struct ut_hitches *hitches, const struct ut_worst_frame *frame)
{
    size_t place = 0;
    while (place < hitches->count && hitches->latest[place].end_ns > frame->end_ns)
        place++;
    if (place == UT_HITCHES_KEPT)
        return NULL;
    if (hitches->count == UT_HITCHES_KEPT)
        ut_bytes_fini(&hitches->latest[--hitches->count].causes);
    struct ut_hitch *hitch = &hitches->latest[place];
    memmove(hitch + 1, hitch, (hitches->count++ - place) * sizeof(*hitch));
    *hitch = (struct ut_hitch){.pid = frame->process->pid,
                               .frame = frame->number,
                               .end_ns = frame->end_ns,
                               .time_ns = frame->time_ns};
    return hitch;
}

void ut_hitches_update(struct ut_hitches *hitches, const struct ut_figures *figures)
{
    const struct ut_analysis *analysis = figures->analysis;
    const struct ut_worst_frame *worst = analysis->worst.frames;
    for (size_t i = 0; i < UT_WORST_FRAMES && worst[i].process; i++) {
        if (worst[i].process != analysis->frames.main ||
            !ut_is_hitch(worst[i].time_ns, figures->frame_time.median))
            continue;
        /* A new hitch may still lack its GPU work, so it is explained again at each refresh. That
         * stops before the window's start cuts into it. */
        struct ut_hitch *hitch = find(hitches, &worst[i]);
        if (hitch &&
            worst[i].start_ns < analysis->first_ns + (analysis->last_ns - analysis->first_ns) / 4)
            continue;
        if (!hitch)
            hitch = insert(hitches, &worst[i]);
        if (hitch) {
            const struct ut_causes causes = ut_find_causes(analysis, &worst[i]);
            describe_causes(&hitch->causes, analysis, &causes);
        }
    }
}

void ut_hitches_fini(struct ut_hitches *hitches)
{
    while (hitches->count)
        ut_bytes_fini(&hitches->latest[--hitches->count].causes);
}
