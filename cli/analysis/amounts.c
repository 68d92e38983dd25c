#include "analysis/amounts.h"

#include <math.h>

#define INVOCATIONS "_invocations"

struct ut_held_amount {
    struct ut_amounts amounts;
    uint32_t tag, next_free;
};

bool ut_arg_is_amount(struct ut_text name)
{
    return ut_statistic_named(name) != UT_STATISTIC_COUNT || ut_text_equal(name, UT_TEXT("layers"));
}

/* Every pass and dispatch comes through here, and few have statistics. */
static bool has_invocations(const struct ut_event *range)
{
    const size_t size = sizeof(INVOCATIONS) - 1;
    for (uint32_t i = 0; i < range->arg_count; i++) {
        const struct ut_text name = range->args[i].name;
        if (name.size > size && memcmp(name.data + name.size - size, INVOCATIONS, size) == 0)
            return true;
    }
    return false;
}

/* A reader may give a number as text. */
static bool read_count(const struct ut_arg *arg, uint64_t *count)
{
    if (!arg || arg->type != U_TRACE_VALUE_TEXT) {
        *count = arg ? arg->number.uint : 0;
        return arg && (arg->type == U_TRACE_VALUE_UINT ||
                       (arg->type == U_TRACE_VALUE_INT && arg->number.sint >= 0));
    }
    *count = 0;
    for (size_t i = 0; i < arg->value.size; i++) {
        if (arg->value.data[i] < '0' || arg->value.data[i] > '9')
            return false;
        *count = *count * 10 + (uint64_t)(arg->value.data[i] - '0');
    }
    return arg->value.size != 0;
}

static uint64_t count_of(const struct ut_event *range, struct ut_text name)
{
    uint64_t count;
    return read_count(ut_arg_find(range->args, range->arg_count, name), &count) ? count : 0;
}

static void read_statistics(struct ut_amounts *amounts, const struct ut_event *range)
{
    for (uint32_t i = 0; i < range->arg_count; i++) {
        const enum ut_statistic statistic = ut_statistic_named(range->args[i].name);
        uint64_t count;
        if (statistic != UT_STATISTIC_COUNT && read_count(&range->args[i], &count)) {
            amounts->statistics[statistic] = count;
            amounts->statistic_set |= 1u << statistic;
        }
    }
    if (range->role == U_TRACE_ROLE_PASS)
        amounts->pixels = count_of(range, UT_TEXT("width")) * count_of(range, UT_TEXT("height")) *
                          UT_MAX(count_of(range, UT_TEXT("layers")), 1);
}

static uint32_t hold(struct ut_held_amounts *held, const struct ut_amounts *amounts, uint32_t tag)
{
    struct ut_held_amount *slot;
    if (held->first_free) {
        slot = &held->list.items[held->first_free - 1];
        held->first_free = slot->next_free;
    } else {
        slot = UT_PUSH(held->list);
    }
    *slot = (struct ut_held_amount){*amounts, .tag = tag};
    return (uint32_t)(slot - held->list.items) | UT_HOLDS_AMOUNTS;
}

/* A transfer's size is its first argument in bytes, whatever that is called. 0 means unknown. */
static uint64_t bytes_of(const struct ut_event *range)
{
    for (uint32_t i = 0; i < range->arg_count; i++) {
        uint64_t bytes;
        if (range->args[i].unit == U_TRACE_UNIT_BYTES)
            return read_count(&range->args[i], &bytes) ? bytes : 0;
    }
    return 0;
}

uint32_t ut_amounts_hold(struct ut_held_amounts *held, const struct ut_event *range, uint32_t tag)
{
    const uint64_t bytes = range->role == U_TRACE_ROLE_TRANSFER ? bytes_of(range) : 0;
    if (bytes)
        return hold(held, &(struct ut_amounts){.count = 1, .bytes = bytes}, tag);
    if ((range->role != U_TRACE_ROLE_PASS && range->role != U_TRACE_ROLE_DISPATCH) ||
        !has_invocations(range))
        return tag;
    struct ut_amounts amounts = {.count = 1};
    read_statistics(&amounts, range);
    return amounts.statistic_set ? hold(held, &amounts, tag) : tag;
}

const struct ut_amounts *ut_amounts_take(struct ut_held_amounts *held, struct ut_span *span)
{
    const uint32_t index = span->tag & ~UT_HOLDS_AMOUNTS;
    struct ut_held_amount *slot = &held->list.items[index];
    span->tag = slot->tag;
    slot->amounts.time_ns = span->end_ns - span->charged_from_ns;
    slot->next_free = held->first_free;
    held->first_free = index + 1;
    return &slot->amounts;
}

void ut_amounts_add(struct ut_amounts *sums, const struct ut_amounts *more)
{
    sums->count += more->count;
    sums->time_ns += more->time_ns;
    sums->pixels += more->pixels;
    sums->bytes += more->bytes;
    sums->statistic_set |= more->statistic_set;
    for (uint32_t left = more->statistic_set; left; left &= left - 1)
        sums->statistics[__builtin_ctz(left)] += more->statistics[__builtin_ctz(left)];
}

static double ratio(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : NAN;
}

struct ut_efficiency ut_efficiency_of(const struct ut_amounts *amounts)
{
    static const enum ut_statistic stages[] = {UT_COMPUTE_INVOCATIONS,  UT_VERTEX_INVOCATIONS,
                                               UT_GEOMETRY_INVOCATIONS, UT_TESSELLATION_INVOCATIONS,
                                               UT_TASK_INVOCATIONS,     UT_MESH_INVOCATIONS};
    const uint64_t *values = amounts->statistics;
    struct ut_efficiency result = {NAN, NAN, NAN, NAN, NAN, UT_FRAGMENT_INVOCATIONS};
    for (size_t i = 0; i < UT_COUNT(stages); i++) {
        if (values[stages[i]] > values[result.busiest_stage])
            result.busiest_stage = stages[i];
    }
    if (amounts->statistic_set >> UT_FRAGMENT_INVOCATIONS & 1)
        result.overdraw = ratio(values[UT_FRAGMENT_INVOCATIONS], amounts->pixels);

    /* Clipping also splits primitives. Where more come out than went in, any share may be gone. */
    const uint64_t reached = values[UT_CLIPPING_INVOCATIONS], kept = values[UT_CLIPPING_PRIMITIVES];
    if (amounts->statistic_set >> UT_CLIPPING_PRIMITIVES & 1 && kept <= reached)
        result.clipped = ratio(reached - kept, reached);
    if (amounts->bytes)
        result.bytes_per_second = 1e9 * ratio(amounts->bytes, amounts->time_ns);
    if (amounts->time_ns) {
        result.ns_per_pixel = ratio(amounts->time_ns, amounts->pixels);
        result.ns_per_invocation = ratio(amounts->time_ns, values[result.busiest_stage]);
    }
    return result;
}
