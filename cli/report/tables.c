#include "report/tables.h"

#include <inttypes.h>

#include "analysis/rows.h"
#include "analysis/shader_groups.h"
#include "report/shorten.h"

#define TREE_ROWS_ON_A_SCREEN 12
#define SHADERS_SHOWN 3
#define MAX_TITLE_SIZE 120

/* By default, a hotspot with less than this part of all time is left out. */
#define LEAST_HOTSPOT 0.001

void ut_print_hidden(const struct ut_terminal *terminal, int indent, size_t hidden)
{
    if (hidden)
        fprintf(terminal->out, "%*s%sand %zu more; see --top%s\n", indent, "", terminal->dim,
                hidden, terminal->plain);
}

static double percent(uint64_t part_ns, uint64_t whole_ns)
{
    return whole_ns ? 100 * (double)part_ns / (double)whole_ns : 0;
}

static void print_hotspot(const struct ut_text_report *report, const struct ut_hotspot *hotspot,
                          uint64_t whole_ns)
{
    const struct ut_sums *sums = ut_steady_sums(&report->steady, hotspot);
    double frames = (double)report->steady.frame_count;
    FILE *out = report->terminal.out;
    fprintf(out, "%8.1f%% %9s ", percent(sums->self_ns, whole_ns),
            ut_duration((double)sums->self_ns / (frames ? frames : 1)).text);
    if (hotspot->remainder)
        fprintf(out, "%9s  ", "");
    else if ((double)sums->count < frames / 100)
        fprintf(out, "%9s  ", "<0.01");
    else if (sums->count % UT_MAX(report->steady.frame_count, 1))
        fprintf(out, "%9.2f  ", (double)sums->count / frames);
    else
        fprintf(out, "%9" PRIu64 "  ", sums->count / UT_MAX(report->steady.frame_count, 1));

    struct ut_bytes title = {0};
    ut_hotspot_title(&report->analysis->hotspots, hotspot, &title);
    ut_print_text(&report->terminal, ut_inner_parts(ut_bytes_text(&title)), MAX_TITLE_SIZE);
    ut_bytes_fini(&title);
    fputc('\n', out);
}

void ut_print_hotspots(const struct ut_text_report *report, bool gpu, size_t rows_by_default)
{
    const struct ut_terminal *terminal = &report->terminal;
    struct ut_hotspot_ranking ranking =
        ut_hotspots_rank(&report->analysis->hotspots, gpu, report->steady.apart);
    if (ranking.list.count)
        fprintf(terminal->out, "\n%s%9s %9s %9s%s  %s%s hotspots%s\n", terminal->dim, "share",
                report->steady.frame_count ? "per frame" : "self", "calls", terminal->plain,
                terminal->bold, gpu ? "GPU" : "CPU", terminal->plain);

    size_t shown = 0, limit = report->top ? report->top : rows_by_default;
    for (; shown < UT_MIN(ranking.list.count, limit); shown++) {
        const struct ut_hotspot *hotspot = ranking.list.items[shown];
        if (!report->top && (double)ut_steady_sums(&report->steady, hotspot)->self_ns <
                                LEAST_HOTSPOT * (double)ranking.self_ns)
            break;
        print_hotspot(report, hotspot, ranking.self_ns);
    }
    if (shown < ranking.list.count) {
        uint64_t rest_ns = 0;
        for (size_t i = shown; i < ranking.list.count; i++)
            rest_ns += ut_steady_sums(&report->steady, ranking.list.items[i])->self_ns;
        fprintf(terminal->out, "%8.1f%% %9s", percent(rest_ns, ranking.self_ns),
                ut_duration((double)rest_ns / (double)UT_MAX(report->steady.frame_count, 1)).text);
        ut_print_hidden(terminal, 12, ranking.list.count - shown);
    }
    free(ranking.list.items);
}

void ut_print_shader_groups(const struct ut_text_report *report)
{
    const struct ut_terminal *terminal = &report->terminal;
    struct ut_shader_groups groups =
        ut_group_by_shader(&report->analysis->hotspots, report->steady.apart);
    double frames = (double)UT_MAX(report->steady.frame_count, 1);
    size_t shown =
        groups.tell_more ? UT_MIN(groups.list.count, report->top ? report->top : SHADERS_SHOWN) : 0;
    if (shown)
        fprintf(terminal->out, "\n%s%9s %9s %9s%s  %sThe same by shader, over all labels%s\n",
                terminal->dim, "share", report->steady.frame_count ? "per frame" : "self",
                "hotspots", terminal->plain, terminal->bold, terminal->plain);
    for (size_t i = 0; i < shown; i++) {
        const struct ut_shader_group *group = &groups.list.items[i];
        fprintf(terminal->out, "%8.1f%% %9s %9zu  ", percent(group->self_ns, groups.whole_ns),
                ut_duration((double)group->self_ns / frames).text, group->hotspots);
        ut_print_text(terminal, group->name, MAX_TITLE_SIZE);
        fputc('\n', terminal->out);
    }
    free(groups.list.items);
}

static void print_spread(FILE *out, const char *title, const struct ut_distribution *distribution)
{
    if (!distribution->sum)
        return;
    struct ut_percentiles spread = ut_distribution_percentiles(distribution);
    fprintf(out, "%-21s %9s %9s %9s %9s\n", title, ut_duration((double)spread.median).text,
            ut_duration((double)distribution->sum / (double)distribution->count).text,
            ut_duration((double)spread.p99).text, ut_duration((double)spread.max).text);
}

void ut_print_frame_times(const struct ut_text_report *report)
{
    const struct ut_terminal *terminal = &report->terminal;
    const struct ut_frame_summary *frames = report->steady.frames;
    if (!frames)
        return;
    fprintf(terminal->out, "\n%s%-21s %9s %9s %9s %9s%s\n", terminal->dim, "", "median", "mean",
            "p99", "worst", terminal->plain);
    print_spread(terminal->out, "Frame time", &frames->time);
    print_spread(terminal->out, "GPU busy", &frames->activity[UT_GPU_BUSY]);
    print_spread(terminal->out, "CPU waits for the GPU", &frames->activity[UT_WAIT_FOR_GPU]);
    print_spread(terminal->out, "CPU waits to present", &frames->activity[UT_WAIT_FOR_DISPLAY]);
    print_spread(terminal->out, "CPU runs", &frames->activity[UT_RUNNING]);
}

static void print_row(const struct ut_text_report *report, const struct ut_row *row,
                      uint64_t whole_ns, bool timed)
{
    FILE *out = report->terminal.out;
    double total_ns = (double)row->sums.total_ns;
    if (!timed) {
        fprintf(out, "%9" PRIu64, row->sums.count);
    } else if (row->sums.count) {
        uint64_t steps = report->steady.frame_count ? report->steady.frame_count : row->sums.count;
        fprintf(out, "%9" PRIu64 " %9s %9s %6.1f%% %10s", row->sums.count,
                ut_duration(total_ns).text, ut_duration((double)row->sums.self_ns).text,
                percent(row->charged_ns, whole_ns), ut_duration(total_ns / (double)steps).text);
    } else {
        fprintf(out, "%9s %9s %9s %7s %10s", "-", "-", "-", "-", "-");
    }
    fprintf(out, "%*s", 2 * (int)row->node->depth, "");
    ut_print_label(&report->terminal, report->analysis, row->node->label);
    fputc('\n', out);
}

static bool is_timed(const struct ut_text_report *report, const struct ut_range_node *root)
{
    return !report->analysis->no_timestamps || root == &report->analysis->tree.cpu;
}

static struct ut_rows rows_of(const struct ut_text_report *report, const struct ut_range_node *root,
                              size_t limit)
{
    return ut_find_rows(root, limit, report->steady.apart && is_timed(report, root));
}

static void print_tree(const struct ut_text_report *report, const struct ut_range_node *root,
                       struct ut_text title, size_t rows_by_default)
{
    const struct ut_terminal *terminal = &report->terminal;
    bool timed = is_timed(report, root);
    struct ut_rows rows = rows_of(report, root, report->top ? report->top : rows_by_default);
    if (rows.list.count) {
        fprintf(terminal->out, "\n%s%9s", terminal->dim, "count");
        if (timed)
            fprintf(terminal->out, " %9s %9s %7s %10s", "total", "self", "share",
                    report->steady.frame_count ? "per frame" : "mean");
        fprintf(terminal->out, "%s  %s", terminal->plain, terminal->bold);
        ut_print_text(terminal, title, SIZE_MAX);
        fprintf(terminal->out, "%s\n", terminal->plain);
    }
    for (size_t i = 0; i < rows.list.count; i++)
        print_row(report, &rows.list.items[i], rows.whole_ns, timed);
    ut_print_hidden(terminal, timed ? 50 : 11, rows.hidden);
    free(rows.list.items);
}

/* One tree gets the part of its half of the room that the other does not need. */
static size_t rows_beside(const struct ut_text_report *report,
                          const struct ut_range_node *other_root)
{
    struct ut_rows other = rows_of(report, other_root, TREE_ROWS_ON_A_SCREEN / 2);
    free(other.list.items);
    return other.list.count ? TREE_ROWS_ON_A_SCREEN - other.list.count
                            : TREE_ROWS_ON_A_SCREEN * 5 / 3;
}

void ut_print_trees(const struct ut_text_report *report)
{
    const struct ut_analysis *analysis = report->analysis;
    const struct ut_range_tree *tree = &analysis->tree;
    print_tree(report, &tree->gpu, UT_TEXT("GPU ranges"), rows_beside(report, &tree->cpu));
    for (size_t level = 0; level < UT_LEVEL_COUNT; level++) {
        const struct ut_repeated_work *repeated = &analysis->repeated[level];
        if (!repeated->root.first_child)
            continue;
        struct ut_bytes title = {0};
        ut_bytes_printf(&title, "The same work on %s, not counted again",
                        analysis->tracks.items[repeated->track].name);
        print_tree(report, &repeated->root, ut_bytes_text(&title), TREE_ROWS_ON_A_SCREEN);
        ut_bytes_fini(&title);
    }
    print_tree(report, &tree->cpu, UT_TEXT("CPU scopes"), rows_beside(report, &tree->gpu));
}
