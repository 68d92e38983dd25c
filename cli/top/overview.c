#include "top/overview.h"

#include <curses.h>
#include <inttypes.h>

#include "report/terminal.h"
#include "top/graph.h"
#include "top/table.h"

#define MAX_GRAPH_HEIGHT 6
#define LEAST_HITCHES_SHOWN 3

/* A lower screen has no empty lines between the parts. */
#define HEIGHT_FOR_GAPS 28

/* After this long without a frame or an event, the user is told that the figures are old. */
#define SILENCE_NS (2 * UT_NS_PER_S)

static void draw_waiting(struct ut_pen *pen, const struct ut_live *live)
{
    const uint64_t now_ns = ut_boot_ns();
    ut_next_line(pen);
    if (now_ns < live->limit.from_ns)
        ut_draw(pen, UT_STYLE_PLAIN, "Tracing begins in %" PRIu64 " s.",
                (live->limit.from_ns - now_ns - 1) / UT_NS_PER_S + 1);
    else if (live->has_ended)
        ut_draw(pen, UT_STYLE_PLAIN, "The program gave no events in the time that was traced.");
    else
        ut_draw(pen, UT_STYLE_PLAIN, "Waiting for the program's first events.");
}

static void draw_time(struct ut_pen *pen, const char *title, uint64_t time_ns)
{
    ut_draw(pen, UT_STYLE_DIM, "   %s ", title);
    ut_draw(pen, UT_STYLE_PLAIN, "%s", ut_duration((double)time_ns).text);
}

static void draw_rate(struct ut_pen *pen, const struct ut_figures *figures, enum ut_style style)
{
    ut_draw(pen, style, "%.1f frames a second", figures->frames_a_second);
    draw_time(pen, "median", figures->frame_time.median);
    draw_time(pen, "p99", figures->frame_time.p99);
    draw_time(pen, "worst", figures->frame_time.max);
}

static void draw_headline(struct ut_pen *pen, const struct ut_live *live)
{
    const struct ut_figures *figures = live->figures, *baseline = live->baseline;
    if (figures->frames_a_second <= 0) {
        ut_draw(pen, UT_STYLE_BOLD, "%s of work, with no whole frame",
                ut_duration((double)figures->steady.length_ns).text);
        if (figures->analysis->rhythm_count)
            ut_draw(pen, UT_STYLE_DIM, "; press n for a name to try with --frame-on");
        ut_next_line(pen);
        return;
    }
    draw_rate(pen, figures, UT_STYLE_BOLD);
    if (baseline && baseline->frames_a_second > 0) {
        ut_draw(pen, UT_STYLE_DIM, "   rate ");
        ut_draw_change(pen, baseline->frames_a_second, figures->frames_a_second, true, 0);
        ut_next_line(pen);
        draw_rate(pen, baseline, UT_STYLE_PLAIN);
        ut_draw(pen, UT_STYLE_DIM, "   baseline");
    }
    ut_next_line(pen);
}

static void draw_verdict(struct ut_pen *pen, const struct ut_verdict *verdict, int max_lines)
{
    struct ut_bytes evidence = {0};
    ut_bytes_printf(&evidence, ": %s.", verdict->evidence);
    ut_draw(pen, UT_STYLE_BOLD, "%s", verdict->title);
    ut_draw_wrapped(pen, UT_STYLE_PLAIN, ut_bytes_text(&evidence), 0, max_lines);
    ut_bytes_fini(&evidence);
}

/* A new kind of range takes self time from those around it, which must not pass for a gain. */
static void warn_of_switch(struct ut_pen *pen, const struct ut_live *live)
{
    const uint64_t settled_ns = live->switched_ns + live->arguments->run.last_ns;
    if (!live->switched_ns || live->refreshed_ns < live->switched_ns)
        return;
    if (live->refreshed_ns < settled_ns)
        ut_draw(pen, UT_STYLE_WARNING, "Part of this is from before the switch. ");
    else if (live->baseline && live->baseline_ns < settled_ns)
        ut_draw(pen, UT_STYLE_WARNING, "The baseline had other tracepoints. ");
}

static void draw_warnings(struct ut_pen *pen, const struct ut_live *live)
{
    const struct ut_analysis *analysis = live->figures->analysis;
    if (analysis->hangs.count) {
        ut_draw(pen, UT_STYLE_BAD, "Hang: ");
        ut_draw_wrapped(pen, UT_STYLE_PLAIN, ut_bytes_text(&analysis->hangs.items[0].text), 0, 2);
    }
    const uint64_t frame_ns = ut_figures_last_frame_ns(live->figures);
    const uint64_t silence_ns = frame_ns ? live->refreshed_ns - UT_MIN(frame_ns, live->refreshed_ns)
                                         : ut_live_silence_ns(live);
    if (silence_ns > SILENCE_NS + live->figures->frame_time.median)
        ut_draw(pen, UT_STYLE_WARNING, "No %s for %" PRIu64 " s; these figures are from before. ",
                frame_ns ? "frame" : "events", silence_ns / UT_NS_PER_S);
    warn_of_switch(pen, live);
    if (analysis->dropped || analysis->unmatched)
        ut_draw(pen, UT_STYLE_WARNING, "%" PRIu64 " dropped, %" PRIu64 " unmatched. ",
                analysis->dropped, analysis->unmatched);
    if (analysis->missing_processes)
        ut_draw(pen, UT_STYLE_WARNING, "%s not traced. ",
                ut_counted(analysis->missing_processes, "process").text);
    if (analysis->queue_notes || analysis->tree.coarse ||
        (live->figures->steady.frames && !ut_figures_are_per_frame(live->figures)))
        ut_draw(pen, UT_STYLE_WARNING, "Press n for notes on these figures.");
    if (pen->x)
        ut_next_line(pen);
}

void ut_draw_hitch(struct ut_pen *pen, const struct ut_live *live, const struct ut_hitch *hitch,
                   int max_lines)
{
    const uint64_t age_ns = live->refreshed_ns - UT_MIN(hitch->end_ns, live->refreshed_ns);
    ut_draw(pen, UT_STYLE_DIM, "%4" PRIu64 " s ago", age_ns / UT_NS_PER_S);
    ut_draw(pen, UT_STYLE_PLAIN, "  frame %-6" PRIu32, hitch->frame);
    ut_draw(pen, UT_STYLE_BAD, "%8s  ", ut_duration((double)hitch->time_ns).text);
    ut_draw_wrapped(pen, UT_STYLE_PLAIN, ut_bytes_text(&hitch->causes), pen->x, max_lines);
}

static void draw_hitches(struct ut_pen *pen, const struct ut_live *live, int end_y)
{
    if (pen->y >= end_y)
        return;
    ut_draw(pen, UT_STYLE_BOLD, "Latest hitches");
    if (!live->hitches.count)
        ut_draw(pen, UT_STYLE_DIM, ": none");
    ut_next_line(pen);
    for (size_t i = 0; i < live->hitches.count && pen->y < end_y; i++)
        ut_draw_hitch(pen, live, &live->hitches.latest[i], 1);
}

void ut_draw_overview(struct ut_pen *pen, const struct ut_view *view, int end_y)
{
    const struct ut_live *live = view->live;
    const struct ut_figures *figures = live->figures;
    if (!figures) {
        draw_waiting(pen, live);
        return;
    }
    const int height = end_y - pen->y, gap = LINES >= HEIGHT_FOR_GAPS;
    draw_headline(pen, live);
    ut_draw_frame_graph(pen, figures, live->arguments->run.last_ns,
                        UT_MIN(height / 6, MAX_GRAPH_HEIGHT));
    pen->y += gap;
    /* The verdict has a fixed room, so that the table stays in its place as the words change. */
    const int verdict_lines = height < 12 ? 1 : 2 + gap, below_verdict = pen->y + verdict_lines;
    draw_verdict(pen, &figures->verdict, verdict_lines);
    draw_warnings(pen, live);
    pen->y = UT_MAX(pen->y, below_verdict);

    const bool shows_hitches = figures->frames.count || live->hitches.count;
    const int room = end_y - pen->y;
    const int for_hitches = shows_hitches ? UT_MIN(gap + 1 + LEAST_HITCHES_SHOWN, room / 3) : 0;
    struct ut_table table = ut_table_of(view);
    ut_draw_table(pen, view, &table, UT_MIN(ut_table_height(&table), room - for_hitches));
    free(table.lines.items);
    pen->y += gap;
    if (shows_hitches)
        draw_hitches(pen, live, end_y);
}
