#include "report/summary.h"

#include <inttypes.h>

#include "analysis/analysis.h"
#include "analysis/verdict.h"
#include "report/counters.h"
#include "report/sentences.h"
#include "report/statistics.h"
#include "report/tables.h"

#define COLUMNS_ON_A_SCREEN 100
#define CAUSE_COLUMN 26
#define MAX_CAUSE_SIZE 120
#define HOTSPOTS_SHOWN 8
#define CPU_HOTSPOTS_SHOWN 4
#define WORST_FRAMES_SHOWN 3
#define PROBLEMS_SHOWN 5

/* Idle time is explained where it is at least this part of the run, as is each share of it. */
#define LEAST_IDLE 0.1

/* A list whose items are set apart by commas, and go on in the next line where they must. */
struct list {
    const struct ut_terminal *terminal;
    struct ut_bytes item; /* the next one */
    size_t column;
};

static void print_item(struct list *list)
{
    size_t width = UT_MIN(list->item.size, MAX_CAUSE_SIZE);
    if (list->column && list->column + 2 + width >= COLUMNS_ON_A_SCREEN) {
        fprintf(list->terminal->out, ",\n%*s", CAUSE_COLUMN, "");
        list->column = 0;
    } else if (list->column) {
        fputs(", ", list->terminal->out);
    }
    list->column = (list->column ? list->column + 2 : CAUSE_COLUMN) + width;
    ut_print_text(list->terminal, ut_bytes_text(&list->item), MAX_CAUSE_SIZE);
    ut_bytes_clear(&list->item);
}

static void end_list(struct list *list)
{
    fputc('\n', list->terminal->out);
    ut_bytes_fini(&list->item);
}

static size_t limit_of(const struct ut_text_report *report, size_t by_default)
{
    return report->top ? report->top : by_default;
}

static void print_answer(const struct ut_text_report *report, const struct ut_verdict *verdict)
{
    const struct ut_terminal *terminal = &report->terminal;
    struct ut_bytes headline = {0};
    ut_bytes_printf(&headline, "%s: ", report->analysis->path);
    ut_append_headline(&headline, report->analysis);
    ut_print_text(terminal, ut_bytes_text(&headline), SIZE_MAX);
    ut_bytes_fini(&headline);

    fprintf(terminal->out, "\n%s%s%s: ", terminal->bold, verdict->title, terminal->plain);
    ut_print_text(terminal, ut_text_of(verdict->evidence), SIZE_MAX);
    fputs(".\n", terminal->out);
}

/* The CPU's hotspots are shown where the CPU is the limit, and its scopes explain much of that. */
static bool shows_cpu_hotspots(const struct ut_text_report *report,
                               const struct ut_verdict *verdict)
{
    struct ut_hotspot_ranking scopes =
        ut_hotspots_rank(&report->analysis->hotspots, false, report->steady.apart);
    free(scopes.list.items);
    return !report->analysis->tree.gpu.first_child ||
           (verdict->bound == UT_BOUND_CPU && scopes.self_ns >= report->steady.length_ns / 4);
}

static void print_causes(const struct ut_text_report *report, const struct ut_causes *causes,
                         const char *sign)
{
    struct list list = {.terminal = &report->terminal};
    for (size_t i = 0; i < causes->count; i++) {
        const struct ut_cause *cause = &causes->causes[i];
        if (cause->delay_ns < causes->delay_ns / 200)
            continue;
        ut_bytes_printf(&list.item, "%s%s ", sign, ut_duration((double)cause->delay_ns).text);
        if (cause->hotspot)
            ut_bytes_printf(&list.item, "%s ", cause->hotspot->gpu ? "GPU" : "CPU");
        ut_append_cause(&list.item, report->analysis, cause);
        print_item(&list);
    }
    if (*sign && causes->symptom_count &&
        causes->symptoms[0].time_ns - causes->symptoms[0].typical_ns >= causes->delay_ns / 4) {
        ut_bytes_printf(&list.item, "felt in ");
        if (causes->symptoms[0].hotspot->gpu || !causes->symptoms[0].hotspot->role) {
            ut_bytes_clear(&list.item);
            ut_bytes_printf(&list.item, "beside a longer ");
        }
        ut_append_cause(&list.item, report->analysis, &causes->symptoms[0]);
        print_item(&list);
    }
    end_list(&list);
}

static void print_worst_frames(const struct ut_text_report *report)
{
    const struct ut_terminal *terminal = &report->terminal;
    const struct ut_worst_frame *worst = report->analysis->worst.frames;
    size_t shown = 0, limit = limit_of(report, WORST_FRAMES_SHOWN);
    for (size_t i = 0; i < UT_WORST_FRAMES && shown < limit && worst[i].process; i++) {
        struct ut_causes causes = ut_find_causes(report->analysis, &worst[i]);
        if (worst[i].process != report->analysis->frames.main ||
            causes.delay_ns <= causes.typical_ns / 100)
            continue;
        if (!shown++)
            fprintf(terminal->out, "\n%sWorst frames%s, beyond a typical one of %s\n",
                    terminal->bold, terminal->plain, ut_duration((double)causes.typical_ns).text);
        fprintf(terminal->out, "  frame %-7" PRIu32 " %s%8s%s  ", worst[i].number, terminal->bad,
                ut_duration((double)worst[i].time_ns).text, terminal->plain);
        print_causes(report, &causes, "+");
    }
}

static void start_row(const struct ut_terminal *terminal, const char *title, uint64_t time_ns)
{
    fprintf(terminal->out, "%s%-15s%s %8s  ", terminal->bold, title, terminal->plain,
            ut_duration((double)time_ns).text);
}

static void print_startup(const struct ut_text_report *report)
{
    struct ut_causes causes = ut_find_startup_causes(report->analysis, report->steady.startup);
    start_row(&report->terminal, "Start-up", causes.delay_ns);
    print_causes(report, &causes, "");
}

static void append_scope(struct ut_bytes *out, const struct ut_analysis *analysis,
                         const struct ut_hotspot *scope)
{
    ut_bytes_printf(out, scope ? "in " : "outside any scope");
    if (scope)
        ut_hotspot_title(&analysis->hotspots, scope, out);
}

static void print_idle_time(const struct ut_text_report *report, const struct ut_idle_time *idle)
{
    const struct ut_analysis *analysis = report->analysis;
    const struct ut_frame_summary *frames = report->steady.frames;
    uint64_t steps = frames ? frames->time.count : 1;
    struct list list = {.terminal = &report->terminal};
    start_row(&report->terminal, frames ? "GPU idle/frame" : "GPU idle", idle->total_ns / steps);
    for (const struct ut_idle_share *share = idle->shares;
         share != idle->shares + UT_IDLE_SHARES &&
         (double)share->time_ns > LEAST_IDLE * (double)idle->total_ns;
         share++) {
        ut_bytes_printf(&list.item, "%s%s ", share == idle->shares ? "the CPU spent " : "",
                        ut_duration((double)share->time_ns / (double)steps).text);
        append_scope(&list.item, analysis, share->hotspot);
        print_item(&list);
    }

    const struct ut_gap *gap = &analysis->idle.longest[0];
    if (gap->until_ns) {
        ut_bytes_printf(&list.item, "longest gap %s at %.3f s",
                        ut_duration((double)(gap->until_ns - gap->from_ns)).text,
                        (double)(gap->from_ns - UT_MIN(analysis->origin_ns, gap->from_ns)) / 1e9);
        if (gap->hotspot_ns >= (gap->until_ns - gap->from_ns) / 2 && gap->hotspot_ns) {
            ut_bytes_printf(&list.item, " ");
            append_scope(&list.item, analysis, analysis->hotspots.list.items[gap->hotspot]);
        }
        print_item(&list);
    }
    end_list(&list);
}

static void print_time_apart(const struct ut_text_report *report)
{
    struct ut_idle_time idle = ut_find_idle_time(report->analysis, &report->steady);
    bool shows_idle = (double)idle.total_ns > LEAST_IDLE * (double)report->steady.length_ns;
    if (shows_idle || report->steady.startup)
        fputc('\n', report->terminal.out);
    if (shows_idle)
        print_idle_time(report, &idle);
    if (report->steady.startup)
        print_startup(report);
}

static void start_problem(const struct ut_text_report *report, const char *title,
                          uint32_t track_index)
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

static void print_hangs(const struct ut_text_report *report)
{
    const struct ut_analysis *analysis = report->analysis;
    size_t shown = UT_MIN(analysis->hangs.count, limit_of(report, PROBLEMS_SHOWN));
    for (size_t i = 0; i < shown; i++) {
        const struct ut_hang *hang = &analysis->hangs.items[i];
        start_problem(report, "Hang", hang->track);
        ut_print_text(&report->terminal, ut_bytes_text(&hang->text), SIZE_MAX);
        fputc('\n', report->terminal.out);
    }
    if (analysis->hang_count > shown)
        fprintf(report->terminal.out, "%s in all; see --top.\n",
                ut_counted(analysis->hang_count, "hang").text);
}

static void print_unfinished(const struct ut_text_report *report)
{
    const struct ut_analysis *analysis = report->analysis;
    uint64_t named = 0;
    for (size_t i = 0; i < UT_MIN(analysis->unfinished.count, limit_of(report, PROBLEMS_SHOWN));
         i++) {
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
        fprintf(report->terminal.out, "%" PRIu64 " scopes are unfinished in all; see --top.\n",
                analysis->unfinished_count);
}

static void print_unmatched(const struct ut_text_report *report)
{
    const struct ut_terminal *terminal = &report->terminal;
    const struct ut_unmatched *names = report->analysis->unmatched_names.items;
    size_t count = report->analysis->unmatched_names.count;
    size_t shown = UT_MIN(count, limit_of(report, PROBLEMS_SHOWN));
    if (!count)
        return;
    fprintf(terminal->out, "%sBegun and not ended, or the reverse%s: ", terminal->warning,
            terminal->plain);
    for (size_t i = 0; i < shown; i++) {
        fputs(i ? ", " : "", terminal->out);
        ut_print_text(terminal, names[i].name, MAX_CAUSE_SIZE);
        fprintf(terminal->out, " (%" PRIu64 ")", names[i].count);
    }
    if (shown < count)
        ut_print_hidden(terminal, 1, count - shown);
    else
        fputc('\n', terminal->out);
}

static void print_notes(const struct ut_text_report *report)
{
    struct ut_bytes notes = {0};
    ut_append_notes(&notes, report->analysis);
    for (size_t at = 0; at < notes.size; at += strlen(notes.data + at) + 1) {
        ut_print_text(&report->terminal, ut_text_of(notes.data + at), SIZE_MAX);
        fputc('\n', report->terminal.out);
    }
    ut_bytes_fini(&notes);
}

void ut_print_report(const struct ut_analysis *analysis, size_t top, FILE *out)
{
    const struct ut_text_report report = {ut_terminal_of(out), analysis, ut_find_steady(analysis),
                                          top};
    struct ut_verdict verdict = ut_find_verdict(analysis);
    print_answer(&report, &verdict);
    if (!analysis->no_timestamps) {
        ut_print_hotspots(&report, true, HOTSPOTS_SHOWN);
        ut_print_shader_groups(&report);
        if (shows_cpu_hotspots(&report, &verdict))
            ut_print_hotspots(&report, false,
                              analysis->tree.gpu.first_child ? CPU_HOTSPOTS_SHOWN : HOTSPOTS_SHOWN);
    }
    ut_print_statistics(&report);
    if (!analysis->no_timestamps) {
        ut_print_frame_times(&report);
        print_worst_frames(&report);
        print_time_apart(&report);
    }
    ut_print_counters(&report);
    ut_print_trees(&report);
    fputc('\n', out);
    print_hangs(&report);
    print_unfinished(&report);
    print_unmatched(&report);
    print_notes(&report);
    ut_print_losses(&report.terminal, analysis);
}

bool ut_print_summary(const char *path, FILE *out)
{
    struct ut_analysis *analysis = ut_analyse(path, &UT_ANALYSIS_DEFAULTS);
    if (!analysis)
        return false;
    ut_print_report(analysis, 0, out);
    const bool is_whole = !analysis->truncated && !analysis->damaged;
    ut_analysis_destroy(analysis);
    return is_whole;
}
