#include "report/counters.h"

#include <inttypes.h>

#define HEAPS_SHOWN 4
#define GROUPS_SHOWN 3
#define COUNTERS_SHOWN 8
#define MAX_NAME_SIZE 120

struct counter_list {
    UT_VECTOR(const struct ut_counter *) list; /* the caller frees its items */
    bool has_several_processes;
};

static int compare_peaks(const void *left, const void *right)
{
    const struct ut_counter *a = *(const struct ut_counter *const *)left;
    const struct ut_counter *b = *(const struct ut_counter *const *)right;
    return a->most != b->most ? (a->most > b->most ? -1 : 1) : strcmp(a->name.data, b->name.data);
}

/* Heaps come largest first, and other counters as the program first set them. */
static struct counter_list find_counters(const struct ut_analysis *analysis,
                                         enum ut_counter_kind kind)
{
    struct counter_list found = {0};
    for (size_t i = 0; i < analysis->counters.list.count; i++) {
        const struct ut_counter *counter = analysis->counters.list.items[i];
        if (counter->kind != kind || !counter->has_value)
            continue;
        *UT_PUSH(found.list) = counter;
        found.has_several_processes |= counter->process != found.list.items[0]->process;
    }
    if (kind == UT_COUNTER_HEAP && found.list.count)
        qsort(found.list.items, found.list.count, sizeof(struct ut_counter *), compare_peaks);
    return found;
}

static double mean_of(const struct ut_counter *counter)
{
    return counter->count ? counter->sum / (double)counter->count : counter->last;
}

static void end_row(const struct ut_terminal *terminal, const struct counter_list *among,
                    const struct ut_process *process)
{
    if (among->has_several_processes)
        fprintf(terminal->out, " (pid %" PRId32 ")", process->pid);
    fputc('\n', terminal->out);
}

static bool is_alarming(const struct ut_counter *heap)
{
    return heap->was_over_budget || ut_heap_growth(heap) > 0;
}

static void print_heap(const struct ut_terminal *terminal, const struct counter_list *heaps,
                       const struct ut_counter *heap)
{
    fprintf(terminal->out, "%9s %9s  ", ut_size((uint64_t)heap->most).text,
            heap->budget_at_most > 0 ? ut_size((uint64_t)heap->budget_at_most).text : "-");
    ut_print_text(terminal, heap->name, MAX_NAME_SIZE);
    end_row(terminal, heaps, heap->process);

    const double growth = ut_heap_growth(heap);
    if (growth > 0)
        fprintf(terminal->out, "%21s%sStill growing%s at the end, by %s a second.\n", "",
                terminal->bad, terminal->plain, ut_size((uint64_t)UT_MIN(growth, 0x1p63)).text);
    if (heap->was_over_budget)
        fprintf(terminal->out, "%21s%sOver its budget%s, where allocations may be slow or fail.\n",
                "", terminal->bad, terminal->plain);
}

static void print_group(const struct ut_terminal *terminal, const struct counter_list *heaps,
                        const struct ut_allocation_group *group)
{
    fprintf(terminal->out, "%9s %9" PRIu64 "  ", ut_size(group->peak_bytes).text,
            group->peak_count);
    ut_print_text(terminal, group->name, MAX_NAME_SIZE);
    fputs(group->name.size ? " (" : "unnamed ", terminal->out);
    ut_print_text(terminal, group->kind, MAX_NAME_SIZE);
    fputs(group->name.size ? ")" : "", terminal->out);
    end_row(terminal, heaps, group->process);
}

static void print_heading(const struct ut_terminal *terminal, const char *second, const char *title)
{
    fprintf(terminal->out, "%s%9s %9s%s  %s%s%s\n", terminal->dim, "peak", second, terminal->plain,
            terminal->bold, title, terminal->plain);
}

static void print_memory(const struct ut_text_report *report)
{
    const struct ut_terminal *terminal = &report->terminal;
    struct counter_list heaps = find_counters(report->analysis, UT_COUNTER_HEAP);
    if (heaps.list.count) {
        fputc('\n', terminal->out);
        print_heading(terminal, "budget", "GPU memory");
    }
    size_t shown = 0;
    for (size_t i = 0; i < heaps.list.count; i++) {
        if (i < (report->top ? report->top : HEAPS_SHOWN) || is_alarming(heaps.list.items[i])) {
            print_heap(terminal, &heaps, heaps.list.items[i]);
            shown++;
        }
    }
    ut_print_hidden(terminal, 21, heaps.list.count - shown);

    const struct ut_allocations *allocations = &report->analysis->allocations;
    shown = UT_MIN(allocations->groups.count, report->top ? report->top : GROUPS_SHOWN);
    if (shown)
        print_heading(terminal, "objects", "Largest allocations");
    for (size_t i = 0; i < shown; i++)
        print_group(terminal, &heaps, allocations->groups.items[i]);
    ut_print_hidden(terminal, 21, allocations->groups.count - shown);
    free(heaps.list.items);
}

void ut_print_counters(const struct ut_text_report *report)
{
    const struct ut_terminal *terminal = &report->terminal;
    print_memory(report);

    struct counter_list own = find_counters(report->analysis, UT_COUNTER_OWN);
    const size_t shown = UT_MIN(own.list.count, report->top ? report->top : COUNTERS_SHOWN);
    if (shown)
        fprintf(terminal->out, "\n%s%9s %9s %9s %9s %9s%s  %sCounters%s\n", terminal->dim,
                "samples", "min", "mean", "max", "last", terminal->plain, terminal->bold,
                terminal->plain);
    for (size_t i = 0; i < shown; i++) {
        const struct ut_counter *counter = own.list.items[i];
        fprintf(terminal->out, "%9" PRIu64 " %9s %9s %9s %9s  ", counter->count,
                ut_quantity(counter->least).text, ut_quantity(mean_of(counter)).text,
                ut_quantity(counter->most).text, ut_quantity(counter->last).text);
        ut_print_text(terminal, counter->name, MAX_NAME_SIZE);
        end_row(terminal, &own, counter->process);
    }
    ut_print_hidden(terminal, 51, own.list.count - shown);
    free(own.list.items);
}

static uint64_t since_origin(const struct ut_analysis *analysis, uint64_t time_ns)
{
    return time_ns - UT_MIN(analysis->origin_ns, time_ns);
}

static void write_values(struct ut_json *json, const char *key, const double *values, size_t count)
{
    ut_json_open(json, key, '[');
    for (size_t i = 0; i < count; i++)
        ut_json_precise(json, NULL, values[i]);
    ut_json_close(json, ']');
}

static void write_trend(struct ut_json *json, const struct ut_analysis *analysis,
                        const struct ut_trend *trend)
{
    ut_json_open(json, NULL, '{');
    ut_json_integer(json, "start_ns", since_origin(analysis, trend->start_ns));
    ut_json_integer(json, "step_ns", UINT64_C(1) << trend->shift);
    write_values(json, "min", trend->least, trend->count);
    write_values(json, "max", trend->most, trend->count);
    ut_json_close(json, '}');
}

static void write_trends(struct ut_json *json, const char *key, const struct ut_analysis *analysis,
                         enum ut_counter_kind kind, size_t top)
{
    struct counter_list found = find_counters(analysis, kind);
    ut_json_open(json, key, '[');
    for (size_t i = 0; i < UT_MIN(found.list.count, top); i++)
        write_trend(json, analysis, &found.list.items[i]->trend);
    ut_json_close(json, ']');
    free(found.list.items);
}

void ut_json_trends(struct ut_json *json, const struct ut_analysis *analysis, size_t top)
{
    write_trends(json, "heap_trends", analysis, UT_COUNTER_HEAP, top);
    write_trends(json, "counter_trends", analysis, UT_COUNTER_OWN, top);
}

static void open_named(struct ut_json *json, struct ut_text name, const struct ut_process *process)
{
    ut_json_open(json, NULL, '{');
    ut_json_text(json, "name", name);
    ut_json_integer(json, "pid", (uint32_t)process->pid);
}

static void write_heap(struct ut_json *json, const struct ut_analysis *analysis,
                       const struct ut_counter *heap)
{
    const double growth = ut_heap_growth(heap);
    open_named(json, heap->name, heap->process);
    ut_json_integer(json, "peak_bytes", (uint64_t)heap->most);
    ut_json_integer(json, "peak_at_ns", since_origin(analysis, heap->most_ns));
    if (heap->budget_at_most > 0)
        ut_json_integer(json, "budget_bytes", (uint64_t)heap->budget_at_most);
    ut_json_bool(json, "over_budget", heap->was_over_budget);
    ut_json_bool(json, "growing", growth > 0);
    if (growth > 0)
        ut_json_precise(json, "growth_bytes_per_second", growth);
    ut_json_close(json, '}');
}

static void write_memory(struct ut_json *json, const struct ut_analysis *analysis, size_t top)
{
    struct counter_list heaps = find_counters(analysis, UT_COUNTER_HEAP);
    ut_json_open(json, "gpu_memory", '{');
    ut_json_open(json, "heaps", '[');
    for (size_t i = 0; i < UT_MIN(heaps.list.count, top); i++)
        write_heap(json, analysis, heaps.list.items[i]);
    ut_json_close(json, ']');
    free(heaps.list.items);

    ut_json_open(json, "allocations", '[');
    for (size_t i = 0; i < UT_MIN(analysis->allocations.groups.count, top); i++) {
        const struct ut_allocation_group *group = analysis->allocations.groups.items[i];
        open_named(json, group->name, group->process);
        ut_json_text(json, "kind", group->kind);
        ut_json_integer(json, "peak_bytes", group->peak_bytes);
        ut_json_integer(json, "count", group->peak_count);
        ut_json_close(json, '}');
    }
    ut_json_close(json, ']');
    ut_json_close(json, '}');
}

void ut_json_counters(struct ut_json *json, const struct ut_analysis *analysis, size_t top)
{
    write_memory(json, analysis, top);
    struct counter_list own = find_counters(analysis, UT_COUNTER_OWN);
    ut_json_open(json, "counters", '[');
    for (size_t i = 0; i < UT_MIN(own.list.count, top); i++) {
        const struct ut_counter *counter = own.list.items[i];
        open_named(json, counter->name, counter->process);
        ut_json_integer(json, "count", counter->count);
        ut_json_precise(json, "min", counter->least);
        ut_json_precise(json, "mean", mean_of(counter));
        ut_json_precise(json, "max", counter->most);
        ut_json_precise(json, "last", counter->last);
        ut_json_close(json, '}');
    }
    ut_json_close(json, ']');
    free(own.list.items);
}
