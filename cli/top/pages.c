#include "top/pages.h"

#include <curses.h>
#include <inttypes.h>

#include "report/sentences.h"
#include "report/summary.h"
#include "report/terminal.h"
#include "top/graph.h"
#include "top/overview.h"
#include "top/table.h"

#define FIELD_WIDTH 14
#define ROW_GRAPH_HEIGHT 4
#define OUTPUT_PAGE_BYTES (256 << 10)
#define LAST_LINE_BYTES 1024

static int clamp(int value, int low, int high)
{
    return UT_MAX(low, UT_MIN(value, high));
}

static void draw_heading(struct ut_pen *pen, const char *heading, const char *remark)
{
    ut_draw(pen, UT_STYLE_BOLD, "%s", heading);
    ut_draw_wrapped(pen, UT_STYLE_DIM, ut_text_of(remark), 0, 2);
}

static void draw_field(struct ut_pen *pen, const char *name, struct ut_text value)
{
    if (!value.size)
        return;
    ut_draw(pen, UT_STYLE_DIM, "%-*s", FIELD_WIDTH, name);
    ut_draw_wrapped(pen, UT_STYLE_PLAIN, value, FIELD_WIDTH, 2);
}

static void draw_times(struct ut_pen *pen, const char *name, const struct ut_figures *figures,
                       uint64_t sum_ns, uint64_t calls)
{
    ut_draw(pen, UT_STYLE_DIM, "%-*s", FIELD_WIDTH, name);
    if (ut_figures_are_per_frame(figures))
        ut_draw(pen, UT_STYLE_PLAIN, "%s per frame, ",
                ut_duration((double)sum_ns / (double)figures->steady.frame_count).text);
    if (calls)
        ut_draw(pen, UT_STYLE_PLAIN, "%s per call, ",
                ut_duration((double)sum_ns / (double)calls).text);
    ut_draw(pen, UT_STYLE_PLAIN, "%s in all", ut_duration((double)sum_ns).text);
    ut_next_line(pen);
}

static void draw_identity(struct ut_pen *pen, const struct ut_analysis *analysis,
                          const struct ut_hotspot *hotspot)
{
    if (!hotspot->gpu || !hotspot->node)
        return;
    const struct ut_work_kind *work =
        &analysis->hotspots.identities.kinds.items[hotspot->first_kind];
    draw_field(pen, "Shader", work->name);
    draw_field(pen, "Shader hash", work->shader);
    if (work->shaders.size > ut_short_hash(work->shader).size)
        draw_field(pen, "Pipelines", work->shaders);
    draw_field(pen, "Size", work->size);
    draw_field(pen, "Formats", work->formats);
    draw_field(pen, "Attachments", work->attachments);
    draw_field(pen, "Labels inside", work->labels);
}

static bool is_inside(const struct ut_hotspot *inner, const struct ut_hotspot *outer)
{
    for (inner = inner->parent; inner && inner != outer;)
        inner = inner->parent;
    return inner != NULL;
}

static void draw_inner_rows(struct ut_pen *pen, const struct ut_figures *figures,
                            const struct ut_hotspot *outer)
{
    const char *heading = "Inside it";
    for (size_t i = 0; i < figures->rows.count; i++) {
        const struct ut_top_row *row = &figures->rows.items[i];
        if (!is_inside(row->hotspot, outer))
            continue;
        ut_draw(pen, UT_STYLE_DIM, "%-*s", FIELD_WIDTH, heading);
        ut_draw(pen, UT_STYLE_PLAIN, "%-9s", ut_duration(row->cost_ns).text);
        ut_draw_name(pen, UT_STYLE_PLAIN, ut_bytes_text(&row->title));
        ut_next_line(pen);
        heading = "";
    }
}

static void draw_row_page(struct ut_pen *pen, const struct ut_view *view)
{
    const struct ut_figures *figures = view->live->figures;
    const struct ut_top_row *row = ut_figures_row(figures, view->selected_key);
    if (!row) {
        ut_draw(pen, UT_STYLE_PLAIN, "This work did not run in the last seconds.");
        return;
    }
    ut_draw_wrapped(pen, UT_STYLE_BOLD, ut_bytes_text(&row->title), 0, 4);
    ut_draw(pen, UT_STYLE_DIM, "%-*s", FIELD_WIDTH, "Share");
    ut_draw(pen, UT_STYLE_PLAIN, "%.1f%% of the %s's work, in %s", 100 * row->share,
            row->gpu ? "GPU" : "CPU", ut_counted(row->sums.count, "call").text);
    ut_next_line(pen);
    draw_times(pen, "Self time", figures, row->sums.self_ns, row->sums.count);
    if (row->sums.total_ns > row->sums.self_ns)
        draw_times(pen, "Start to end", figures, row->sums.total_ns, row->sums.count);

    const struct ut_figures *baseline = ut_live_comparable_baseline(view->live);
    const struct ut_top_row *before = baseline ? ut_figures_row(baseline, row->key) : NULL;
    if (before) {
        ut_draw(pen, UT_STYLE_DIM, "%-*s", FIELD_WIDTH, "Baseline");
        ut_draw(pen, UT_STYLE_PLAIN, "%s per %s; since then ", ut_duration(before->cost_ns).text,
                ut_figures_are_per_frame(figures) ? "frame" : "call");
        ut_draw_change(pen, before->cost_ns, row->cost_ns, false, 0);
        ut_next_line(pen);
    }
    draw_identity(pen, figures->analysis, row->hotspot);
    ut_next_line(pen);
    ut_draw_hotspot_graph(pen, figures, row->hotspot, ROW_GRAPH_HEIGHT);
    draw_inner_rows(pen, figures, row->hotspot);
}

static void draw_hitches_page(struct ut_pen *pen, struct ut_view *view, int end_y)
{
    const struct ut_hitches *hitches = &view->live->hitches;
    draw_heading(pen, "Hitches",
                 hitches->count ? ", with what each took beyond a typical frame" : ": none");
    view->position = clamp(view->position, 0, (int)hitches->count - 1);
    for (size_t i = (size_t)view->position; i < hitches->count && pen->y < end_y; i++)
        ut_draw_hitch(pen, view->live, &hitches->latest[i], end_y - pen->y);
}

static void draw_tracepoints_page(struct ut_pen *pen, struct ut_view *view, int end_y)
{
    const int count = (int)view->switches->list.count;
    draw_heading(pen, "Tracepoints",
                 count ? ": a change holds for commands that the program records from then on"
                       : ": the program has none to switch, until it uses a GPU");
    view->position = clamp(view->position, 0, count - 1);
    const int first = UT_MAX(view->position + 1 - (end_y - pen->y), 0);
    for (int i = first; i < count && pen->y < end_y; i++) {
        const struct ut_top_switch *toggle = &view->switches->list.items[i];
        pen->is_selected = i == view->position;
        ut_draw(pen, toggle->is_on ? UT_STYLE_GOOD : UT_STYLE_DIM, "%c%-4s",
                pen->is_selected ? '>' : ' ', toggle->is_on ? "on" : "off");
        ut_draw(pen, UT_STYLE_PLAIN, "%-23s ", toggle->name);
        ut_draw(pen, UT_STYLE_DIM, "%s", toggle->description);
        ut_next_line(pen);
    }
}

/* Returns the line at `*offset`, and moves that to the next one. */
static struct ut_text take_line(const struct ut_bytes *lines, size_t *offset)
{
    const char *start = lines->data + *offset, *end = memchr(start, '\n', lines->size - *offset);
    const size_t size = end ? (size_t)(end - start) : lines->size - *offset;
    *offset += size + 1;
    return (struct ut_text){start, size};
}

static int count_lines(const struct ut_bytes *lines)
{
    int count = 0;
    for (size_t offset = 0; offset < lines->size; count++)
        take_line(lines, &offset);
    return count;
}

static void draw_lines(struct ut_pen *pen, const struct ut_bytes *lines, int first, int end_y)
{
    size_t offset = 0;
    for (int i = 0; offset < lines->size && pen->y < end_y; i++) {
        const struct ut_text line = take_line(lines, &offset);
        if (i >= first)
            ut_draw_wrapped(pen, UT_STYLE_PLAIN, line, 0, end_y - pen->y);
    }
}

/* It scrolls half a page past the end, since long lines take more than one. */
static void draw_report_page(struct ut_pen *pen, struct ut_view *view, int end_y)
{
    const struct ut_figures *figures = view->live->figures;
    draw_heading(pen, "Report", figures ? " of the last seconds" : ": there have been no events");
    if (!figures)
        return;
    struct ut_bytes lines = {0};
    FILE *text = ut_must(open_memstream(&lines.data, &lines.size));
    ut_print_report(figures->analysis, 0, text);
    fclose(text);
    view->position = clamp(view->position, 0, count_lines(&lines) - (end_y - pen->y) / 2);
    draw_lines(pen, &lines, view->position, end_y);
    ut_bytes_fini(&lines);
}

/* Its position counts from the end, so it is 0 or less. */
static void draw_output_page(struct ut_pen *pen, struct ut_view *view, int end_y)
{
    draw_heading(pen, "The program's output", ": all of it is printed when top ends");
    struct ut_bytes lines = {0};
    ut_program_output_tail(view->output, OUTPUT_PAGE_BYTES, &lines);
    const int count = count_lines(&lines);
    const int hidden = UT_MAX(count - (end_y - pen->y), 0);
    view->position = clamp(view->position, -hidden, 0);
    size_t offset = 0;
    for (int i = 0; i < count && pen->y < end_y; i++) {
        const struct ut_text line = take_line(&lines, &offset);
        if (i < hidden + view->position)
            continue;
        ut_draw_name(pen, UT_STYLE_PLAIN, line);
        ut_next_line(pen);
    }
    ut_bytes_fini(&lines);
}

static void draw_notes_page(struct ut_pen *pen, const struct ut_view *view)
{
    const struct ut_figures *figures = view->live->figures;
    draw_heading(pen, "Notes", figures ? "" : ": none");
    if (!figures)
        return;
    struct ut_bytes notes = {0};
    ut_bytes_printf(&notes, "%s: %s.%c", figures->verdict.title, figures->verdict.evidence, '\0');
    ut_append_notes(&notes, figures->analysis);
    for (size_t at = 0; at < notes.size; at += strlen(notes.data + at) + 1) {
        ut_draw_wrapped(pen, UT_STYLE_PLAIN, ut_text_of(notes.data + at), 0, LINES);
        ut_next_line(pen);
    }
    ut_bytes_fini(&notes);
}

static void draw_keys_page(struct ut_pen *pen, struct ut_view *view, int end_y)
{
    draw_heading(pen, "Keys", "");
    const struct ut_bytes lines = {.data = (char *)ut_top_key_help,
                                   .size = strlen(ut_top_key_help)};
    view->position = clamp(view->position, 0, count_lines(&lines) - (end_y - pen->y));
    draw_lines(pen, &lines, view->position, end_y);
}

static void draw_title_bar(const struct ut_live *live)
{
    const uint64_t seconds = (ut_boot_ns() - live->start_ns) / UT_NS_PER_S;
    const char *state = live->held ? "PAUSED  " : "";
    char status[96];
    const int width =
        snprintf(status, sizeof(status), "  %slast %g s  %" PRIu64 ":%02" PRIu64 " ",
                 live->has_ended ? "ENDED  " : state, (double)live->arguments->run.last_ns / 1e9,
                 seconds / 60, seconds % 60);
    struct ut_pen pen = {0};
    ut_draw(&pen, UT_STYLE_INVERSE, " utrace top ");
    char **words = live->arguments->run.program;
    ut_draw(&pen, UT_STYLE_INVERSE, " %s", basename(*words));
    while (*++words && pen.x < COLS)
        ut_draw(&pen, UT_STYLE_INVERSE, " %s", *words);
    ut_pad_to(&pen, UT_STYLE_INVERSE, COLS);
    pen.x = UT_MAX(COLS - width, 0);
    ut_draw(&pen, UT_STYLE_INVERSE, "%s", status);
}

/* A recent message of ours, or else the last line that the program printed. */
static void draw_status_line(struct ut_pen *pen, const struct ut_view *view)
{
    if (ut_boot_ns() < view->message_until_ns) {
        ut_draw_name(pen, UT_STYLE_WARNING, ut_bytes_text(&view->message));
        return;
    }
    if (view->page == UT_PAGE_OUTPUT)
        return;
    struct ut_bytes lines = {0};
    ut_program_output_tail(view->output, LAST_LINE_BYTES, &lines);
    struct ut_text last = {0};
    for (size_t offset = 0; offset < lines.size;) {
        const struct ut_text line = take_line(&lines, &offset);
        last = line.size ? line : last;
    }
    if (last.size) {
        ut_draw(pen, UT_STYLE_DIM, "Output: ");
        ut_draw_name(pen, UT_STYLE_DIM, last);
    }
    ut_bytes_fini(&lines);
}

struct hint {
    const char *key, *action;
};

static void draw_key_bar(struct ut_pen *pen, const struct ut_view *view)
{
    static const struct hint overview[] = {{"q", "quit"},
                                           {"?", "keys"},
                                           {"p", "pause"},
                                           {"s", "save"},
                                           {"b", "baseline"},
                                           {"t", "tracepoints"},
                                           {"o", "sort"},
                                           {"Enter", "open"},
                                           {"l", "output"},
                                           {"r", "report"},
                                           {"h", "hitches"},
                                           {"n", "notes"},
                                           {0}};
    static const struct hint tracepoints[] = {{"Esc", "back"}, {"Enter", "switch"}, {0}};
    static const struct hint others[] = {
        {"Esc", "back"}, {"p", "pause"}, {"s", "save"}, {"b", "baseline"}, {0}};
    const struct hint *hint = view->page == UT_PAGE_TRACEPOINTS ? tracepoints : others;
    for (hint = view->page == UT_PAGE_OVERVIEW ? overview : hint;
         hint->key && pen->x + (int)(strlen(hint->key) + 1 + strlen(hint->action)) <= COLS;
         hint++) {
        ut_draw(pen, UT_STYLE_ACCENT, "%s", hint->key);
        ut_draw(pen, UT_STYLE_PLAIN, " %s  ", hint->action);
    }
}

static void draw_page(struct ut_pen *pen, struct ut_view *view, int end_y)
{
    switch (view->page) {
    case UT_PAGE_OVERVIEW:
        ut_draw_overview(pen, view, end_y);
        break;
    case UT_PAGE_ROW:
        draw_row_page(pen, view);
        break;
    case UT_PAGE_HITCHES:
        draw_hitches_page(pen, view, end_y);
        break;
    case UT_PAGE_TRACEPOINTS:
        draw_tracepoints_page(pen, view, end_y);
        break;
    case UT_PAGE_OUTPUT:
        draw_output_page(pen, view, end_y);
        break;
    case UT_PAGE_NOTES:
        draw_notes_page(pen, view);
        break;
    case UT_PAGE_REPORT:
        draw_report_page(pen, view, end_y);
        break;
    case UT_PAGE_KEYS:
        draw_keys_page(pen, view, end_y);
        break;
    }
}

void ut_draw_screen(struct ut_view *view)
{
    const int end_y = UT_MAX(LINES - 2, 1);
    erase();
    draw_title_bar(view->live);
    draw_page(&(struct ut_pen){.y = 1}, view, end_y);

    /* Whatever a page has drawn below its room goes. */
    if (move(end_y, 0) == OK)
        clrtobot();
    draw_status_line(&(struct ut_pen){.y = end_y}, view);
    draw_key_bar(&(struct ut_pen){.y = end_y + 1}, view);
}
