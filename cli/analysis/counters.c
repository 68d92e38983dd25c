#include "analysis/counters.h"

#include <math.h>

#include "base/hash.h"
#include "model/gpu_memory.h"

#define MAX_COUNTERS 4096
#define MAX_NAME_SIZE 200

struct ut_counter_sample {
    uint64_t time_ns;
    double value;
    uint32_t counter, order;
};

static bool skip_prefix(struct ut_text *text, struct ut_text prefix)
{
    if (text->size <= prefix.size || memcmp(text->data, prefix.data, prefix.size) != 0)
        return false;
    *text = (struct ut_text){text->data + prefix.size, text->size - prefix.size};
    return true;
}

/* Returns the counter's index plus one, or 0 past the limit. Heaps have some room beyond that, so
 * that the program's own counters can't crowd them out. */
static size_t find_counter(struct ut_counters *counters, struct ut_process *process,
                           enum ut_counter_kind kind, struct ut_text name)
{
    const uint64_t key = ut_hash_bytes(name.data, name.size, (uint64_t)process->index << 2 | kind);
    const size_t known = (uintptr_t)ut_map_get(&counters->by_name, key);
    if (known)
        return known;
    if (counters->list.count >= (kind == UT_COUNTER_OWN ? MAX_COUNTERS : 2 * MAX_COUNTERS)) {
        counters->overflowed = true;
        return 0;
    }

    name.size = UT_MIN(name.size, MAX_NAME_SIZE);
    const uint32_t id = ut_intern_add(&counters->names, name.size ? name : UT_TEXT("(no name)"));
    struct ut_counter *counter = *UT_PUSH(counters->list) = UT_NEW(struct ut_counter);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the pointer is never followed. */
    if (!id || !ut_map_put(&counters->by_name, key, (void *)(uintptr_t)counters->list.count))
        ut_out_of_memory();
    counter->name = ut_intern_text(&counters->names, id);
    counter->process = process;
    counter->kind = kind;
    if (kind == UT_COUNTER_HEAP)
        counter->steady_trend = UT_NEW(struct ut_trend);
    return counters->list.count;
}

void ut_counters_add(struct ut_counters *counters, struct ut_process *process,
                     const struct ut_event *event)
{
    if (!isfinite(event->value))
        return;
    struct ut_text name = event->track->name;
    enum ut_counter_kind kind = UT_COUNTER_OWN;
    const bool is_size = event->value >= 0 && event->value < 0x1p63;
    if (is_size && skip_prefix(&name, UT_TEXT(UT_HEAP_COUNTER_PREFIX)))
        kind = UT_COUNTER_HEAP;
    else if (is_size && skip_prefix(&name, UT_TEXT(UT_BUDGET_COUNTER_PREFIX)))
        kind = UT_COUNTER_BUDGET;

    const size_t number = find_counter(counters, process, kind, name);
    if (!number)
        return;
    struct ut_counter *counter = counters->list.items[number - 1];
    if (kind == UT_COUNTER_HEAP && !counter->budget) {
        const size_t budget = find_counter(counters, process, UT_COUNTER_BUDGET, name);
        counter->budget = budget ? counters->list.items[budget - 1] : NULL;
    }
    const struct ut_counter_sample sample = {event->time_ns, event->value, (uint32_t)number - 1,
                                             (uint32_t)counters->samples[0].count};
    *UT_PUSH(counters->samples[0]) = sample;
}

static void note_level(struct ut_counter *counter, uint64_t time_ns, double value)
{
    const bool is_first = !counter->trend.count;
    const double budget = counter->budget ? counter->budget->last : 0;
    if (is_first || value > counter->most) {
        counter->most = value;
        counter->most_ns = time_ns;
        counter->budget_at_most = budget;
    }
    counter->least = is_first ? value : UT_MIN(counter->least, value);
    counter->was_over_budget |= budget && value > budget;
    ut_trend_add(&counter->trend, time_ns, value);
}

static void tally_sample(struct ut_counter *counter, const struct ut_counter_sample *sample,
                         const struct ut_moments *moments)
{
    const enum ut_moment moment = moments->at(moments->context, counter->process, sample->time_ns);
    if (moment == UT_AFTER_SELECTION)
        return;
    if (moment != UT_BEFORE_SELECTION) {
        /* The memory that a heap held when the selection began counts towards its peak. */
        if (counter->kind == UT_COUNTER_HEAP && counter->has_value && !counter->count)
            note_level(counter, UT_MIN(moments->first_ns, sample->time_ns), counter->last);
        note_level(counter, sample->time_ns, sample->value);
        counter->count++;
        counter->sum += sample->value;
    }
    if (moment == UT_STEADY_MOMENT && counter->steady_trend)
        ut_trend_add(counter->steady_trend, sample->time_ns, sample->value);
    counter->last = sample->value;
    counter->has_value = true;
    if (!counter->count) {
        counter->least = counter->most = sample->value;
        counter->most_ns = sample->time_ns;
        counter->budget_at_most = counter->budget ? counter->budget->last : 0;
    }
}

static int compare_samples(const void *left, const void *right)
{
    const struct ut_counter_sample *a = left, *b = right;
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

/* Several threads may set one counter, and their events come out of time order. */
void ut_counters_end_round(struct ut_counters *counters, const struct ut_moments *moments)
{
    __auto_type older = counters->samples[1];
    if (older.count)
        qsort(older.items, older.count, sizeof(*older.items), compare_samples);
    for (size_t i = 0; i < older.count; i++)
        tally_sample(counters->list.items[older.items[i].counter], &older.items[i], moments);
    older.count = 0;
    counters->samples[1] = counters->samples[0];
    counters->samples[0] = older;
}

double ut_heap_growth(const struct ut_counter *heap)
{
    const struct ut_trend *trend = heap->steady_trend;
    const uint64_t work_end_ns = heap->process->latest[UT_GPU_BUSY].until_ns;
    const uint64_t last_block_ns =
        trend->start_ns + ((uint64_t)(trend->count ? trend->count - 1 : 0) << trend->shift);
    return ut_trend_growth(trend, work_end_ns ? work_end_ns : last_block_ns);
}

void ut_counters_fini(struct ut_counters *counters)
{
    for (size_t i = 0; i < counters->list.count; i++) {
        free(counters->list.items[i]->steady_trend);
        free(counters->list.items[i]);
    }
    free(counters->list.items);
    free(counters->samples[0].items);
    free(counters->samples[1].items);
    ut_map_fini(&counters->by_name);
    ut_intern_fini(&counters->names);
}
