#include "top/table.h"

#include <curses.h>
#include <math.h>

#include "report/terminal.h"
#include "top/graph.h"

/* A smaller change is most likely noise, and gets no colour. */
#define LEAST_CHANGE 0.05

/* Narrower screens leave columns out, to keep room for the names. */
#define WIDTH_FOR_TREND 72
#define WIDTH_FOR_CALLS 56
#define WIDTH_FOR_BASELINE_TIME 110

static double growth_ns(const struct ut_table_line *line)
{
    return (line->now ? line->now->cost_ns : 0) - (line->before ? line->before->cost_ns : 0);
}

static int descending(double a, double b)
{
    return (a < b) - (a > b);
}

static int compare_titles(const struct ut_bytes *a, const struct ut_bytes *b)
{
    const size_t shared = UT_MIN(a->size, b->size);
    const int order = shared ? memcmp(a->data, b->data, shared) : 0;
    return order ? order : (a->size > b->size) - (a->size < b->size);
}

static int compare_lines(const void *left, const void *right, void *context)
{
    const enum ut_order *order = context;
    const struct ut_top_row *a = ut_row_of(left), *b = ut_row_of(right);
    int result = b->gpu - a->gpu;
    if (!result && *order == UT_BY_CALLS)
        result = descending((double)a->sums.count, (double)b->sums.count);
    if (!result && *order == UT_BY_CHANGE)
        result = descending(fabs(growth_ns(left)), fabs(growth_ns(right)));
    if (!result && *order != UT_BY_NAME)
        result = descending((double)a->sums.self_ns, (double)b->sums.self_ns);
    return result ? result : compare_titles(&a->title, &b->title);
}

struct ut_table ut_table_of(const struct ut_view *view)
{
    struct ut_table table = {0};
    const struct ut_figures *figures = view->live->figures;
    if (!figures)
        return table;
    const struct ut_figures *baseline = ut_live_comparable_baseline(view->live);
    for (size_t i = 0; i < figures->rows.count; i++) {
        const struct ut_top_row *row = &figures->rows.items[i];
        *UT_PUSH(table.lines) =
            (struct ut_table_line){row, baseline ? ut_figures_row(baseline, row->key) : NULL};
    }
    for (size_t i = 0; baseline && i < baseline->rows.count; i++) {
        if (!ut_figures_row(figures, baseline->rows.items[i].key))
            *UT_PUSH(table.lines) = (struct ut_table_line){.before = &baseline->rows.items[i]};
    }
    enum ut_order order = view->order;
    if (table.lines.count)
        qsort_r(table.lines.items, table.lines.count, sizeof(*table.lines.items), compare_lines,
                &order);
    for (size_t i = 0; i < table.lines.count; i++) {
        const struct ut_top_row *row = ut_row_of(&table.lines.items[i]);
        table.gpu_count += row->gpu;
        if (view->has_selection && row->key == view->selected_key)
            table.selected = i;
    }
    return table;
}

void ut_draw_change(struct ut_pen *pen, double before, double now, bool more_is_better, int width)
{
    if (before <= 0 || now <= 0) {
        ut_draw(pen, UT_STYLE_WARNING, "%*s", width, now > 0 ? "new" : "gone");
        return;
    }
    const double change = now / before - 1;
    enum ut_style style = (change > 0) == more_is_better ? UT_STYLE_GOOD : UT_STYLE_BAD;
    if (fabs(change) < LEAST_CHANGE)
        style = UT_STYLE_PLAIN;
    if (change >= 9)
        ut_draw(pen, style, "%*.0fx", UT_MAX(width - 1, 0), now / before);
    else
        ut_draw(pen, style, "%+*.0f%%", UT_MAX(width - 1, 0), round(100 * change) + 0.0);
}

static void draw_heading(struct ut_pen *pen, const struct ut_view *view, bool gpu, size_t first,
                         size_t shown, size_t count)
{
    static const char *const orders[] = {"time", "calls", "name", "change"};
    const bool has_baseline = ut_live_comparable_baseline(view->live);
    ut_draw(pen, UT_STYLE_DIM, "%6s %9s", "share",
            ut_figures_are_per_frame(view->live->figures) ? "per frame" : "per call");
    if (has_baseline && COLS >= WIDTH_FOR_BASELINE_TIME)
        ut_draw(pen, UT_STYLE_DIM, " %9s", "baseline");
    if (has_baseline)
        ut_draw(pen, UT_STYLE_DIM, " %6s", "change");
    if (COLS >= WIDTH_FOR_CALLS)
        ut_draw(pen, UT_STYLE_DIM, " %7s", "calls");
    if (COLS >= WIDTH_FOR_TREND)
        ut_draw(pen, UT_STYLE_DIM, " %*s", UT_TREND_STEPS, "trend");
    ut_draw(pen, UT_STYLE_BOLD, "  %s hotspots", gpu ? "GPU" : "CPU");
    ut_draw(pen, UT_STYLE_DIM, " by %s", orders[view->order]);
    if (shown < count)
        ut_draw(pen, UT_STYLE_DIM, ", %zu-%zu of %zu", first + 1, first + shown, count);
    ut_next_line(pen);
}

static void draw_calls(struct ut_pen *pen, const struct ut_figures *figures,
                       const struct ut_top_row *row)
{
    const uint64_t frames = UT_MAX(figures->steady.frame_count, 1);
    const double calls = row ? (double)row->sums.count / (double)frames : 0;
    if (!row || row->hotspot->remainder)
        ut_draw(pen, UT_STYLE_PLAIN, " %7s", "");
    else if (calls < 0.01)
        ut_draw(pen, UT_STYLE_PLAIN, " %7s", "<0.01");
    else
        ut_draw(pen, UT_STYLE_PLAIN, " %7.*f", row->sums.count % frames && calls < 100 ? 2 : 0,
                calls);
}

static void draw_line(struct ut_pen *pen, const struct ut_view *view,
                      const struct ut_table_line *line)
{
    const struct ut_top_row *now = line->now, *before = line->before;
    if (now)
        ut_draw(pen, UT_STYLE_PLAIN, "%5.1f%% %9s", 100 * now->share,
                ut_duration(now->cost_ns).text);
    else
        ut_draw(pen, UT_STYLE_PLAIN, "%6s %9s", "-", "-");
    if (ut_live_comparable_baseline(view->live)) {
        if (COLS >= WIDTH_FOR_BASELINE_TIME)
            ut_draw(pen, UT_STYLE_DIM, " %9s", before ? ut_duration(before->cost_ns).text : "-");
        ut_draw_change(pen, before ? before->cost_ns : 0, now ? now->cost_ns : 0, false, 7);
    }
    if (COLS >= WIDTH_FOR_CALLS)
        draw_calls(pen, view->live->figures, now);
    if (COLS >= WIDTH_FOR_TREND) {
        ut_draw(pen, UT_STYLE_PLAIN, " ");
        ut_draw_trend(pen, ut_row_of(line));
    }
    ut_draw(pen, UT_STYLE_PLAIN, " %c", pen->is_selected ? '>' : ' ');
    ut_draw_name(pen, UT_STYLE_PLAIN, ut_bytes_text(&ut_row_of(line)->title));
    if (pen->is_selected)
        ut_pad_to(pen, UT_STYLE_PLAIN, COLS);
    ut_next_line(pen);
}

/* The lines from `start` up to `end` are those of one domain. */
static void draw_domain(struct ut_pen *pen, const struct ut_view *view,
                        const struct ut_table *table, size_t start, size_t end, int height)
{
    if (start == end || height < 2)
        return;
    const size_t shown = UT_MIN(end - start, (size_t)height - 1);
    const bool scrolls = table->selected >= start + shown && table->selected < end;
    const size_t first = scrolls ? table->selected + 1 - shown : start;
    draw_heading(pen, view, start < table->gpu_count, first - start, shown, end - start);
    for (size_t i = first; i < first + shown; i++) {
        pen->is_selected = i == table->selected;
        draw_line(pen, view, &table->lines.items[i]);
    }
}

static int height_of(size_t rows)
{
    return rows ? (int)rows + 1 : 0;
}

int ut_table_height(const struct ut_table *table)
{
    return height_of(table->gpu_count) + height_of(table->lines.count - table->gpu_count);
}

void ut_draw_table(struct ut_pen *pen, const struct ut_view *view, const struct ut_table *table,
                   int height)
{
    /* The domain with the selection gets two thirds of the room, and what the other leaves. */
    const int wanted[] = {height_of(table->gpu_count),
                          height_of(table->lines.count - table->gpu_count)};
    const bool is_on_cpu = table->selected >= table->gpu_count;
    int other = UT_MIN(wanted[!is_on_cpu], UT_MAX(height / 3, height - wanted[is_on_cpu]));
    other = other < 2 ? 0 : other;
    draw_domain(pen, view, table, 0, table->gpu_count, is_on_cpu ? other : height - other);
    draw_domain(pen, view, table, table->gpu_count, table->lines.count,
                is_on_cpu ? height - other : other);
}
