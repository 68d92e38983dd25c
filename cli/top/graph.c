#include "top/graph.h"

#include <curses.h>
#include <math.h>

#include "report/terminal.h"

#define AXIS_WIDTH 10

/* The scale ends at this many typical columns, or one long hitch would flatten all the others. */
#define MAX_SCALE 4

struct graph {
    double *values; /* one for each column */
    size_t count;
    double top;          /* the value that fills the height */
    uint64_t typical_ns; /* hitches beside this are marked; 0 marks none */
    int height;
};

static size_t columns_of_graph(void)
{
    return (size_t)UT_MAX(COLS - AXIS_WIDTH - 1, 1);
}

/* Anything above 0 shows. */
static int steps_of(double value, double top, int lines)
{
    if (value <= 0 || top <= 0)
        return 0;
    return (int)fmax(1, round(fmin(value / top, 1) * lines * UT_BAR_STEPS));
}

static void draw_graph(struct ut_pen *pen, const struct graph *graph)
{
    for (int line = graph->height - 1; line >= 0; line--) {
        const char *bottom = line == 0 ? "0" : "";
        ut_draw(pen, UT_STYLE_DIM, "%*s ", AXIS_WIDTH - 1,
                line == graph->height - 1 ? ut_duration(graph->top).text : bottom);
        for (size_t i = 0; i < graph->count; i++) {
            const double value = graph->values[i];
            const bool is_hitch =
                graph->typical_ns && ut_is_hitch((uint64_t)value, graph->typical_ns);
            ut_draw_bar(pen, is_hitch ? UT_STYLE_BAD : UT_STYLE_GOOD,
                        steps_of(value, graph->top, graph->height) - line * UT_BAR_STEPS);
        }
        ut_next_line(pen);
    }
}

static int compare_values(const void *left, const void *right)
{
    const double *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

/* At a high frame rate a column holds many frames, and most columns are far above the median.
 * This is their lower quartile, since one long hitch may fill half of them. */
static double typical_column(const struct graph *graph)
{
    double *sorted = ut_must(calloc(graph->count, sizeof(*sorted)));
    size_t count = 0;
    for (size_t i = 0; i < graph->count; i++) {
        if (graph->values[i] > 0)
            sorted[count++] = graph->values[i];
    }
    qsort(sorted, count, sizeof(*sorted), compare_values);
    const double typical = sorted[count / 4];
    free(sorted);
    return typical;
}

void ut_draw_frame_graph(struct ut_pen *pen, const struct ut_figures *figures, uint64_t length_ns,
                         int height)
{
    if (!figures->frames.count || height <= 0)
        return;
    const struct ut_percentiles *times = &figures->frame_time;
    struct graph graph = {
        .count = columns_of_graph(),
        .typical_ns = times->median,
        .height = height,
    };
    graph.values = ut_must(calloc(graph.count, sizeof(*graph.values)));

    /* A column is a stretch of time, and shows the longest frame that ran in it. */
    const uint64_t last_ns = ut_figures_last_frame_ns(figures);
    const uint64_t column_ns = UT_MAX(length_ns / graph.count, 1);
    for (size_t i = 0; i < figures->frames.count; i++) {
        const struct ut_top_frame *frame = &figures->frames.items[i];
        const uint64_t age_ns = last_ns - UT_MIN(frame->end_ns, last_ns);
        for (uint64_t back = age_ns / column_ns;
             back < graph.count && back * column_ns < age_ns + frame->time_ns; back++) {
            double *value = &graph.values[graph.count - 1 - back];
            *value = fmax(*value, (double)frame->time_ns);
        }
    }
    const double median = (double)times->median;
    const double highest = MAX_SCALE * fmax(median, typical_column(&graph));
    graph.top = fmax(fmin((double)times->max, highest), 2 * median);
    draw_graph(pen, &graph);
    free(graph.values);
}

void ut_draw_hotspot_graph(struct ut_pen *pen, const struct ut_figures *figures,
                           const struct ut_hotspot *hotspot, int height)
{
    if (!hotspot->by_frame || !ut_figures_are_per_frame(figures))
        return;
    double means[UT_SERIES_BLOCKS];
    struct graph graph = {.values = means, .height = height};
    graph.count = ut_series_means(hotspot->by_frame, figures->analysis->frames.summary.count, means,
                                  UT_MIN(columns_of_graph(), UT_COUNT(means)));
    for (size_t i = 0; i < graph.count; i++)
        graph.top = fmax(graph.top, means[i]);
    ut_draw(pen, UT_STYLE_DIM, "Self time in a frame, oldest first");
    ut_next_line(pen);
    draw_graph(pen, &graph);
}

void ut_draw_trend(struct ut_pen *pen, const struct ut_top_row *row)
{
    double top = 0;
    for (size_t i = 0; i < UT_TREND_STEPS; i++)
        top = fmax(top, row->trend[i]);
    /* The highest bar stops short of the cell's top, so that the rows stay apart. */
    top *= (double)UT_BAR_STEPS / (UT_BAR_STEPS - 2);
    /* Inverted bars would hang from the top. */
    const bool is_selected = pen->is_selected;
    pen->is_selected = false;
    for (size_t i = 0; i < UT_TREND_STEPS; i++)
        ut_draw_bar(pen, UT_STYLE_ACCENT, steps_of(row->trend[i], top, 1));
    pen->is_selected = is_selected;
}
