#include "report/statistics.h"

#include <inttypes.h>
#include <math.h>

#include "report/shorten.h"

#define ROWS_SHOWN 6
#define TRANSFERS_SHOWN 4
#define MAX_TITLE_SIZE 120

struct row {
    const struct ut_hotspot *hotspot;
    const struct ut_amounts *amounts;
    bool is_steady; /* the amounts leave out start-up */
};

struct rows {
    UT_VECTOR(struct row) list; /* the caller frees its items */
};

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->is_steady != b->is_steady)
        return a->is_steady ? -1 : 1;
    if (a->amounts->time_ns != b->amounts->time_ns)
        return a->amounts->time_ns > b->amounts->time_ns ? -1 : 1;
    return (a->hotspot->index > b->hotspot->index) - (a->hotspot->index < b->hotspot->index);
}

enum table {
    PIPELINE_STATISTICS,
    TRANSFERS,
};

static struct rows find_rows(const struct ut_analysis *analysis, enum table table)
{
    struct rows rows = {0};
    for (size_t i = 0; i < analysis->hotspots.list.count; i++) {
        const struct ut_hotspot *hotspot = analysis->hotspots.list.items[i];
        const struct ut_hotspot_amounts *amounts = hotspot->amounts;
        if (!amounts || !(table == TRANSFERS ? amounts->all.bytes : amounts->all.statistic_set))
            continue;
        const bool is_steady = amounts->steady.count;
        *UT_PUSH(rows.list) =
            (struct row){hotspot, is_steady ? &amounts->steady : &amounts->all, is_steady};
    }
    if (rows.list.count)
        qsort(rows.list.items, rows.list.count, sizeof(struct row), compare_rows);
    return rows;
}

/* "fragment" for UT_FRAGMENT_INVOCATIONS. */
static struct ut_text stage_of(enum ut_statistic invocations)
{
    const struct ut_text name = ut_statistic_name(invocations);
    return (struct ut_text){name.data, strcspn(name.data, "_")};
}

/* A GPU spends far less than a nanosecond on a pixel. */
static struct ut_short_text fine_duration(double ns)
{
    struct ut_short_text result = {"-"};
    if (ns >= 999.5)
        result = ut_duration(ns);
    else if (ns >= 0.9995)
        snprintf(result.text, sizeof(result.text), "%.3g ns", ns);
    else if (!isnan(ns))
        snprintf(result.text, sizeof(result.text), "%.3g ps", ns * 1000);
    return result;
}

static void print_ratio(FILE *out, double value, int decimals, char unit)
{
    if (isnan(value))
        fprintf(out, "%9s", "-");
    else
        fprintf(out, "%8.*f%c", decimals, value, unit);
}

/* Ends the line. */
static void print_title(const struct ut_text_report *report, const struct row *row)
{
    struct ut_bytes title = {0};
    ut_hotspot_subtree_title(&report->analysis->hotspots, row->hotspot, &title);
    ut_print_text(&report->terminal, ut_inner_parts(ut_bytes_text(&title)), MAX_TITLE_SIZE);
    ut_bytes_fini(&title);
    fputs(row->is_steady || !report->steady.apart ? "\n" : " (only at the start or end)\n",
          report->terminal.out);
}

static void print_row(const struct ut_text_report *report, const struct row *row)
{
    FILE *out = report->terminal.out;
    const struct ut_amounts *amounts = row->amounts;
    const struct ut_efficiency efficiency = ut_efficiency_of(amounts);
    const double calls = (double)amounts->count;
    const bool has_vertices = amounts->statistic_set >> UT_INPUT_VERTICES & 1;
    const uint64_t invocations = amounts->statistics[efficiency.busiest_stage];
    const struct ut_text stage = invocations ? stage_of(efficiency.busiest_stage) : UT_TEXT("");

    print_ratio(out, efficiency.overdraw, 2, 'x');
    fprintf(out, " %9s %9s", fine_duration(efficiency.ns_per_pixel).text,
            has_vertices ? ut_quantity((double)amounts->statistics[UT_INPUT_VERTICES] / calls).text
                         : "-");
    print_ratio(out, 100 * efficiency.clipped, 0, '%');
    fprintf(out, " %8s %-8.*s %8s  ", ut_quantity((double)invocations / calls).text,
            (int)UT_MIN(stage.size, 8), stage.data,
            fine_duration(efficiency.ns_per_invocation).text);
    print_title(report, row);
}

static void print_pipeline_statistics(const struct ut_text_report *report)
{
    const struct ut_terminal *terminal = &report->terminal;
    struct rows rows = find_rows(report->analysis, PIPELINE_STATISTICS);
    const size_t shown = UT_MIN(rows.list.count, report->top ? report->top : ROWS_SHOWN);
    if (shown)
        fprintf(terminal->out, "\n%s%9s %9s %9s%9s %17s %8s%s  %sStatistics of one call%s\n",
                terminal->dim, "overdraw", "per pixel", "vertices", "clipped", "most invocations",
                "each", terminal->plain, terminal->bold, terminal->plain);
    for (size_t i = 0; i < shown; i++)
        print_row(report, &rows.list.items[i]);
    ut_print_hidden(terminal, 67, rows.list.count - shown);
    free(rows.list.items);
}

static void print_transfer(const struct ut_text_report *report, const struct row *row)
{
    FILE *out = report->terminal.out;
    const struct ut_amounts *amounts = row->amounts;
    const double rate = ut_efficiency_of(amounts).bytes_per_second;
    if (rate < 0x1p63)
        fprintf(out, "%9s/s", ut_size((uint64_t)rate).text);
    else
        fprintf(out, "%11s", "-");
    fprintf(out, " %9s %7" PRIu64 "  %s ", ut_size(amounts->bytes / amounts->count).text,
            amounts->count, row->hotspot->gpu ? "GPU" : "CPU");
    print_title(report, row);
}

static void print_transfers(const struct ut_text_report *report)
{
    const struct ut_terminal *terminal = &report->terminal;
    struct rows rows = find_rows(report->analysis, TRANSFERS);
    const size_t shown = UT_MIN(rows.list.count, report->top ? report->top : TRANSFERS_SHOWN);
    if (shown)
        fprintf(terminal->out, "\n%s%11s %9s %7s%s  %sTransfers%s\n", terminal->dim, "rate",
                "per call", "calls", terminal->plain, terminal->bold, terminal->plain);
    for (size_t i = 0; i < shown; i++)
        print_transfer(report, &rows.list.items[i]);
    ut_print_hidden(terminal, 31, rows.list.count - shown);
    free(rows.list.items);
}

static void print_if_told(FILE *out, int width, uint64_t value)
{
    if (value == UT_NOT_TOLD)
        fprintf(out, "%*s", width, "-");
    else
        fprintf(out, "%*" PRIu64, width, value);
}

static bool spills(const struct ut_executable *executable)
{
    return executable->spills && executable->spills != UT_NOT_TOLD;
}

static void print_executable(const struct ut_terminal *terminal,
                             const struct ut_executable *executable)
{
    print_if_told(terminal->out, 9, executable->registers);
    fputs(spills(executable) ? terminal->warning : "", terminal->out);
    print_if_told(terminal->out, 10, executable->spills);
    fputs(spills(executable) ? terminal->plain : "", terminal->out);
    print_if_told(terminal->out, 13, executable->instructions);
    fputs("  ", terminal->out);
    ut_print_text(terminal,
                  executable->name.size ? executable->name : ut_short_hash(executable->shader),
                  MAX_TITLE_SIZE);
    fputs(": ", terminal->out);
    ut_print_text(terminal, executable->stage, MAX_TITLE_SIZE);
    fputc('\n', terminal->out);
}

/* The costliest come first. Those that spill get as many rows again. */
static void print_executables(const struct ut_text_report *report)
{
    const struct ut_terminal *terminal = &report->terminal;
    const struct ut_executables *executables = &report->analysis->executables;
    if (!executables->list.count)
        return;
    fprintf(terminal->out, "\n%s%9s %9s %12s%s  %sCompiled shaders%s\n", terminal->dim, "registers",
            "spills", "instructions", terminal->plain, terminal->bold, terminal->plain);
    const size_t first = report->top ? report->top : ROWS_SHOWN;
    const size_t limit = report->top ? report->top : 2 * (size_t)ROWS_SHOWN;
    size_t shown = 0;
    for (size_t i = 0; i < executables->list.count && shown < limit; i++) {
        if (i < first || spills(&executables->list.items[i])) {
            print_executable(terminal, &executables->list.items[i]);
            shown++;
        }
    }
    ut_print_hidden(terminal, 34, executables->list.count - shown);
}

void ut_print_statistics(const struct ut_text_report *report)
{
    print_pipeline_statistics(report);
    print_executables(report);
    print_transfers(report);
}

static void write_if_finite(struct ut_json *json, const char *key, double value)
{
    if (isfinite(value))
        ut_json_precise(json, key, value);
}

/* Opens the row's object, with the members that both tables have. */
static void open_row(struct ut_json *json, const struct ut_analysis *analysis,
                     const struct row *row)
{
    const struct ut_amounts *amounts = row->amounts;
    struct ut_bytes title = {0};
    ut_hotspot_subtree_title(&analysis->hotspots, row->hotspot, &title);
    ut_json_open(json, NULL, '{');
    ut_json_text(json, "title", ut_bytes_text(&title));
    ut_bytes_fini(&title);
    ut_json_bool(json, "steady", row->is_steady);
    ut_json_integer(json, "count", amounts->count);
    ut_json_integer(json, "time_ns", amounts->time_ns);
}

static void write_transfer(struct ut_json *json, const struct ut_analysis *analysis,
                           const struct row *row)
{
    open_row(json, analysis, row);
    ut_json_string(json, "domain", row->hotspot->gpu ? "gpu" : "cpu");
    ut_json_integer(json, "bytes", row->amounts->bytes);
    write_if_finite(json, "bytes_per_second", ut_efficiency_of(row->amounts).bytes_per_second);
    ut_json_close(json, '}');
}

static void write_row(struct ut_json *json, const struct ut_analysis *analysis,
                      const struct row *row)
{
    const struct ut_amounts *amounts = row->amounts;
    const struct ut_efficiency efficiency = ut_efficiency_of(amounts);
    open_row(json, analysis, row);
    if (amounts->pixels)
        ut_json_integer(json, "pixels", amounts->pixels);
    for (enum ut_statistic i = 0; i < UT_STATISTIC_COUNT; i++) {
        if (amounts->statistic_set >> i & 1)
            ut_json_integer(json, ut_statistic_name(i).data, amounts->statistics[i]);
    }
    write_if_finite(json, "overdraw", efficiency.overdraw);
    write_if_finite(json, "clipped", efficiency.clipped);
    write_if_finite(json, "ns_per_pixel", efficiency.ns_per_pixel);
    write_if_finite(json, "ns_per_invocation", efficiency.ns_per_invocation);
    if (amounts->statistics[efficiency.busiest_stage])
        ut_json_text(json, "busiest_stage", stage_of(efficiency.busiest_stage));
    ut_json_close(json, '}');
}

static void write_if_told(struct ut_json *json, const char *key, uint64_t value)
{
    if (value != UT_NOT_TOLD)
        ut_json_integer(json, key, value);
}

static void write_executable(struct ut_json *json, const struct ut_executable *executable)
{
    ut_json_open(json, NULL, '{');
    ut_json_text(json, "shader", executable->shader);
    ut_json_text(json, "shader_name", executable->name);
    ut_json_text(json, "stage", executable->stage);
    write_if_told(json, "registers", executable->registers);
    write_if_told(json, "spills", executable->spills);
    write_if_told(json, "instructions", executable->instructions);
    ut_json_integer(json, "time_ns", executable->time_ns);
    ut_json_text(json, "details", executable->details);
    ut_json_close(json, '}');
}

void ut_json_statistics(struct ut_json *json, const struct ut_analysis *analysis, size_t top)
{
    struct rows rows = find_rows(analysis, PIPELINE_STATISTICS);
    ut_json_open(json, "statistics", '[');
    for (size_t i = 0; i < UT_MIN(rows.list.count, top); i++)
        write_row(json, analysis, &rows.list.items[i]);
    ut_json_close(json, ']');
    free(rows.list.items);

    rows = find_rows(analysis, TRANSFERS);
    ut_json_open(json, "transfers", '[');
    for (size_t i = 0; i < UT_MIN(rows.list.count, top); i++)
        write_transfer(json, analysis, &rows.list.items[i]);
    ut_json_close(json, ']');
    free(rows.list.items);

    ut_json_open(json, "shader_statistics", '[');
    for (size_t i = 0; i < UT_MIN(analysis->executables.list.count, top); i++)
        write_executable(json, &analysis->executables.list.items[i]);
    ut_json_close(json, ']');
}
