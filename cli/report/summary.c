#include "report/summary.h"

#include <inttypes.h>

#include "analysis/findings.h"
#include "report/terminal.h"

#define ROWS_ON_A_SCREEN 20
#define COLUMNS_ON_A_SCREEN 100
#define CAUSE_COLUMN 26
#define WORST_FRAMES_SHOWN 3
#define CAUSE_PARTS 3
#define HANGS_SHOWN 10

struct report {
    struct ut_terminal terminal;
    const struct ut_analysis *analysis;
    const struct ut_frame_summary *frames;
};

static void print_answer(const struct report *report)
{
    const struct ut_terminal *terminal = &report->terminal;
    const struct ut_analysis *analysis = report->analysis;
    const struct ut_distribution *times = &report->frames->time;
    struct ut_verdict verdict = ut_find_verdict(analysis);

    ut_print_text(terminal, ut_text_of(analysis->path), SIZE_MAX);
    fprintf(terminal->out, ": %s in %s",
            report->frames->count ? ut_counted(report->frames->count, "frame").text : "no frames",
            ut_duration((double)(analysis->last_ns - analysis->first_ns)).text);
    if (times->sum)
        fprintf(terminal->out, ", %.1f a second", 1e9 * (double)times->count / (double)times->sum);
    fprintf(terminal->out, "\n%s%s%s: %s.\n", terminal->bold, verdict.title, terminal->plain,
            verdict.evidence);
}

static void print_spread(FILE *out, const char *title, const struct ut_distribution *distribution)
{
    if (!distribution->sum)
        return;
    struct ut_percentiles spread = ut_distribution_percentiles(distribution);
    fprintf(out, "%-21s %9s %9s %9s\n", title, ut_duration((double)spread.median).text,
            ut_duration((double)spread.p99).text, ut_duration((double)spread.max).text);
}

static void print_frame_times(const struct report *report)
{
    const struct ut_terminal *terminal = &report->terminal;
    const struct ut_frame_summary *frames = report->frames;
    if (!frames->time.count) {
        if (frames->total_ns[UT_GPU_BUSY])
            fprintf(terminal->out, "GPU busy: %s in all.\n",
                    ut_duration((double)frames->total_ns[UT_GPU_BUSY]).text);
        return;
    }
    fprintf(terminal->out, "\n%s%-21s %9s %9s %9s%s\n", terminal->dim, "", "median", "p99", "worst",
            terminal->plain);
    print_spread(terminal->out, "Frame time", &frames->time);
    print_spread(terminal->out, "GPU busy", &frames->activity[UT_GPU_BUSY]);
    print_spread(terminal->out, "CPU waits for the GPU", &frames->activity[UT_WAIT_FOR_GPU]);
    print_spread(terminal->out, "CPU waits to present", &frames->activity[UT_WAIT_FOR_DISPLAY]);
}

static bool shows_per_frame(const struct report *report)
{
    return report->frames->count > 1 || report->frames->time.count;
}

static void print_row(const struct report *report, const struct ut_range_node *node,
                      uint64_t whole_ns)
{
    FILE *out = report->terminal.out;
    double total_ns = (double)node->total_ns;
    if (node->count) {
        uint64_t steps = shows_per_frame(report) ? report->frames->count : node->count;
        fprintf(out, "%9" PRIu64 " %9s %9s %6.1f%% %10s", node->count, ut_duration(total_ns).text,
                ut_duration((double)node->self_ns).text,
                whole_ns ? 100 * total_ns / (double)whole_ns : 0,
                ut_duration(total_ns / (double)steps).text);
    } else {
        fprintf(out, "%9s %9s %9s %7s %10s", "-", "-", "-", "-", "-");
    }
    fprintf(out, "%*s", 2 * (int)node->depth, "");
    ut_print_label(&report->terminal, report->analysis, node->label);
    fputc('\n', out);
}

static void print_tree(const struct report *report, const struct ut_range_node *root,
                       const char *title, size_t limit)
{
    const struct ut_terminal *terminal = &report->terminal;
    struct ut_rows rows = ut_find_rows(root, limit);
    if (rows.list.count)
        fprintf(terminal->out, "\n%s%9s %9s %9s %7s %10s%s  %s%s%s\n", terminal->dim, "count",
                "total", "self", "share", shows_per_frame(report) ? "per frame" : "mean",
                terminal->plain, terminal->bold, title, terminal->plain);
    for (size_t i = 0; i < rows.list.count; i++)
        print_row(report, rows.list.items[i].node, root->weight_ns);
    if (rows.hidden)
        fprintf(terminal->out, "%50s%sand %zu more; see --top%s\n", "", terminal->dim, rows.hidden,
                terminal->plain);
    free(rows.list.items);
}

/* One tree gets the part of its half of the screen that the other does not need. */
static size_t rows_beside(const struct ut_range_node *other_root)
{
    struct ut_rows other = ut_find_rows(other_root, ROWS_ON_A_SCREEN / 2);
    free(other.list.items);
    return ROWS_ON_A_SCREEN - other.list.count;
}

/* "draw" alone says little, and the outermost range is the same for most. */
static uint32_t parts_of_cause(const struct ut_cause *cause)
{
    return UT_MAX(UT_MIN(cause->node->depth - 1, CAUSE_PARTS), 1);
}

static size_t width_of_cause(const struct report *report, const struct ut_cause *cause)
{
    size_t width = strlen("+10.0 ms GPU");
    const struct ut_range_node *node = cause->node;
    for (uint32_t i = 0; i < parts_of_cause(cause); i++, node = node->parent)
        width += ut_range_tree_text(&report->analysis->tree, node->label).size + (i ? 3 : 1);
    return width;
}

static void print_cause(const struct report *report, const struct ut_cause *cause)
{
    const struct ut_path *path = cause->node->data;
    fprintf(report->terminal.out, "+%s %s ",
            ut_duration((double)(cause->time_ns - cause->typical_ns)).text,
            path->range->gpu ? "GPU" : "CPU");
    ut_print_path(&report->terminal, report->analysis, cause->node, parts_of_cause(cause));
}

static void print_worst_frame(const struct report *report, const struct ut_worst_frame *frame,
                              uint64_t typical_ns)
{
    const struct ut_terminal *terminal = &report->terminal;
    fprintf(terminal->out, "  frame %-7" PRIu32 " %s%8s%s  ", frame->number, terminal->bad,
            ut_duration((double)frame->time_ns).text, terminal->plain);

    struct ut_cause causes[UT_MAX_CAUSES];
    size_t count = ut_find_causes(report->analysis, frame, causes);
    for (size_t i = 0, column = CAUSE_COLUMN; i < count; i++) {
        size_t width = width_of_cause(report, &causes[i]);
        if (i && column + width > COLUMNS_ON_A_SCREEN) {
            fprintf(terminal->out, ",\n%*s", CAUSE_COLUMN, "");
            column = CAUSE_COLUMN;
        } else if (i) {
            fputs(", ", terminal->out);
        }
        print_cause(report, &causes[i]);
        column += width + strlen(", ");
    }
    if (!count)
        fprintf(terminal->out, "+%s, with no traced range standing out",
                ut_duration((double)(frame->time_ns - typical_ns)).text);
    fputc('\n', terminal->out);
}

static void print_worst_frames(const struct report *report)
{
    const struct ut_terminal *terminal = &report->terminal;
    const struct ut_worst_frame *worst = report->analysis->worst.frames;
    struct ut_percentiles times = ut_distribution_percentiles(&report->frames->time);
    uint64_t notable_ns = times.median + times.median / 100;
    for (size_t i = 0; i < WORST_FRAMES_SHOWN && worst[i].time_ns > notable_ns; i++) {
        if (!i)
            fprintf(terminal->out, "\n%sWorst frames%s, beyond a typical one of %s\n",
                    terminal->bold, terminal->plain, ut_duration((double)times.median).text);
        print_worst_frame(report, &worst[i], times.median);
    }
}

static void start_problem(const struct report *report, const char *title, uint32_t track_index)
{
    const struct ut_terminal *terminal = &report->terminal;
    const struct ut_track_info *track = &report->analysis->tracks.items[track_index];
    fprintf(terminal->out, "%s%s%s on ", terminal->bad, title, terminal->plain);
    ut_print_text(terminal, ut_text_of(track->name), SIZE_MAX);
    if (track->tid)
        fprintf(terminal->out, " (pid %" PRId32 ", tid %" PRId32 ")", track->pid, track->tid);
    else if (track->pid)
        fprintf(terminal->out, " (pid %" PRId32 ")", track->pid);
    fputs(": ", terminal->out);
}

static void print_hangs(const struct report *report)
{
    const struct ut_analysis *analysis = report->analysis;
    for (size_t i = 0; i < UT_MIN(analysis->hangs.count, HANGS_SHOWN); i++) {
        const struct ut_hang *hang = &analysis->hangs.items[i];
        start_problem(report, "Hang", hang->track);
        ut_print_text(&report->terminal, ut_bytes_text(&hang->text), SIZE_MAX);
        fputc('\n', report->terminal.out);
    }
    if (analysis->hang_count > HANGS_SHOWN)
        fprintf(report->terminal.out, "%s in all.\n",
                ut_counted(analysis->hang_count, "hang").text);
}

static void print_unfinished(const struct report *report)
{
    const struct ut_analysis *analysis = report->analysis;
    uint64_t named = 0;
    for (size_t i = 0; i < analysis->unfinished.count; i++) {
        const struct ut_unfinished *open = &analysis->unfinished.items[i];
        start_problem(report, "Left unfinished", open->track);
        for (size_t at = 0; at < open->names.size; named++) {
            struct ut_text name = ut_text_of(open->names.data + at);
            fputs(at ? " > " : "", report->terminal.out);
            ut_print_text(&report->terminal, name, SIZE_MAX);
            at += name.size + 1;
        }
        fputc('\n', report->terminal.out);
    }
    if (named < analysis->unfinished_count)
        fprintf(report->terminal.out, "%" PRIu64 " scopes are unfinished in all.\n",
                analysis->unfinished_count);
}

static void print_caveats(const struct report *report)
{
    const struct ut_analysis *analysis = report->analysis;
    FILE *out = report->terminal.out;
    if (analysis->clock_estimated)
        fputs("The GPU's clock was estimated: durations are exact, their place in time is not.\n",
              out);
    if (analysis->tree.coarse)
        fputs("Past the limits on names and paths, some were merged.\n", out);
    if (analysis->too_deep)
        fprintf(out, "%s left out: too many were open at once.\n",
                ut_counted(analysis->too_deep, "scope").text);
}

void ut_print_report(const struct ut_analysis *analysis, size_t top, FILE *out)
{
    const struct report report = {ut_terminal_of(out), analysis, &analysis->frames.summary};
    const struct ut_range_tree *tree = &analysis->tree;
    print_answer(&report);
    print_frame_times(&report);
    print_tree(&report, &tree->gpu, "GPU ranges", top ? top : rows_beside(&tree->cpu));
    print_tree(&report, &tree->cpu, "CPU scopes", top ? top : rows_beside(&tree->gpu));
    print_worst_frames(&report);
    fputc('\n', out);
    print_hangs(&report);
    print_unfinished(&report);
    print_caveats(&report);
    ut_print_losses(&report.terminal, analysis);
}

bool ut_print_summary(const char *path, FILE *out)
{
    struct ut_analysis *analysis = ut_analyse(path, &UT_ANALYSIS_DEFAULTS);
    if (!analysis)
        return false;
    ut_print_report(analysis, 0, out);
    ut_analysis_destroy(analysis);
    return true;
}
