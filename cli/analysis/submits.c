#include "analysis/submits.h"

#define ROUNDS_KEPT 3
#define MOST_WARM_UP_SUBMITS 16

/* With fewer submits than this after it, even the first use of a new shader is not start-up. */
#define LEAST_STEADY_SUBMITS 8

static uint64_t key_of(uint32_t process, uint32_t submission)
{
    return (uint64_t)process << 32 | submission;
}

void ut_submits_add(struct ut_submits *submits, uint32_t process, uint32_t submission,
                    uint32_t track, uint64_t time_ns)
{
    uint64_t key = key_of(process, submission);
    submits->unsorted |=
        submits->list.count && key < submits->list.items[submits->list.count - 1].key;
    *UT_PUSH(submits->list) = (struct ut_submit){key, time_ns, submits->round, track};
}

static int compare_keys(const void *left, const void *right)
{
    const struct ut_submit *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

void ut_submits_end_round(struct ut_submits *submits)
{
    size_t kept = 0;
    for (size_t i = 0; i < submits->list.count; i++) {
        if (submits->round - submits->list.items[i].round < ROUNDS_KEPT)
            submits->list.items[kept++] = submits->list.items[i];
    }
    submits->list.count = kept;
    if (submits->unsorted && kept)
        qsort(submits->list.items, kept, sizeof(struct ut_submit), compare_keys);
    submits->unsorted = false;
    submits->cursor = 0;
    submits->round++;
}

const struct ut_submit *ut_submits_find(struct ut_submits *submits, uint32_t process,
                                        uint32_t submission)
{
    const struct ut_submit wanted = {.key = key_of(process, submission)};
    const struct ut_submit *items = submits->list.items;
    size_t count = submits->list.count;
    for (size_t near = submits->cursor; near < UT_MIN(submits->cursor + 2, count); near++) {
        if (items[near].key == wanted.key)
            return &items[submits->cursor = near];
    }
    const struct ut_submit *found =
        count ? bsearch(&wanted, items, count, sizeof(wanted), compare_keys) : NULL;
    if (found)
        submits->cursor = (size_t)(found - items);
    return found;
}

static int compare_times(const void *left, const void *right)
{
    const struct ut_submit *a = left, *b = right;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static int compare_periods(const void *left, const void *right)
{
    const struct ut_period *a = left, *b = right;
    return (a->from_ns > b->from_ns) - (a->from_ns < b->from_ns);
}

/* Programs compile shaders when they first need them, so start-up goes on for as long as compiles
 * keep coming. It ends at a pause in them that has many submits and is longer than the run so far,
 * and leaves at least half of the submits. */
struct ut_submit ut_submits_first_steady(const struct ut_submits *submits, uint64_t origin_ns,
                                         struct ut_period *compiles, size_t compile_count)
{
    size_t count = submits->list.count, first = 0;
    struct ut_submit *by_time = ut_must(calloc(count, sizeof(*by_time)));
    memcpy(by_time, submits->list.items, count * sizeof(*by_time));
    qsort(by_time, count, sizeof(*by_time), compare_times);
    if (compile_count)
        qsort(compiles, compile_count, sizeof(*compiles), compare_periods);

    for (size_t i = 0; i < compile_count; i++) {
        uint64_t end_ns = by_time[first].time_ns;
        size_t next = first;
        while (next < count && by_time[next].time_ns < compiles[i].until_ns)
            next++;
        bool pauses = next - first > MOST_WARM_UP_SUBMITS && compiles[i].from_ns > end_ns &&
                      compiles[i].from_ns - end_ns > end_ns - origin_ns;
        if (pauses || next > count / 2 || next == count)
            break;
        first = next;
    }
    /* A driver may finish compiling when a shader first runs. */
    if (compile_count && count - first > LEAST_STEADY_SUBMITS)
        first++;
    struct ut_submit steady = by_time[first];
    free(by_time);
    return steady;
}
