/* Two sorts do the work. The first pairs begins with ends. The second orders the resulting slices
 * by their begins, together with all other events. */
#include "read/order/slices.h"

#include <stdlib.h>

#include "read/bounds.h"
#include "read/order/lanes.h"
#include "read/order/stored_event.h"

/* How many open begins an end with a name looks at. The trace processor nests no deeper. */
#define MAX_SEARCH_DEPTH 512

struct edge {
    uint64_t stack;
    _Alignas(uint64_t) struct ut_stored_event event;
};

/* A record of the timeline. */
struct entry {
    struct ut_slice_extent extent;
    uint32_t results_offset; /* from `event` to the end that brought arguments; else 0 */
    bool keeps_order;
    _Alignas(uint64_t) struct ut_stored_event event;
};

struct open_begin {
    struct open_begin *outer;
    struct ut_sort_key moment;
    size_t size; /* of `event` */
    _Alignas(uint64_t) struct ut_stored_event event;
};

struct pairing {
    struct ut_slices *slices;
    struct ut_map innermost; /* by stack */
    size_t open_count, open_size;
};

void ut_slices_init(struct ut_slices *slices, struct ut_input *input, const struct ut_intern *names)
{
    *slices = (struct ut_slices){
        .input = input, .names = names, .edges.input = input, .timeline.input = input};
}

static struct entry *add_entry(struct ut_slices *slices, struct ut_sort_key moment,
                               struct ut_slice_extent extent, size_t event_size)
{
    struct entry *entry =
        ut_sorter_add(&slices->timeline, moment, offsetof(struct entry, event) + event_size);
    if (entry)
        *entry = (struct entry){.extent = extent};
    return entry;
}

static struct entry *add_event(struct ut_slices *slices, struct ut_sort_key moment,
                               struct ut_slice_extent extent, const struct ut_event *event)
{
    struct entry *entry = add_entry(slices, moment, extent, ut_stored_event_size(event));
    if (entry)
        ut_store_event(&entry->event, event);
    return entry;
}

void ut_slices_add(struct ut_slices *slices, const struct ut_event *event, uint64_t stack)
{
    const struct ut_sort_key moment = {event->time_ns, ++slices->serial};
    if (event->type == UT_EVENT_INSTANT || event->type == UT_EVENT_COUNTER) {
        add_event(slices, moment, (struct ut_slice_extent){.stack = stack}, event);
        return;
    }
    struct edge *edge = ut_sorter_add(&slices->edges, moment,
                                      offsetof(struct edge, event) + ut_stored_event_size(event));
    if (edge) {
        edge->stack = stack;
        ut_store_event(&edge->event, event);
    }
}

/* Its end comes before all else at that time, and its begin after the edges. */
void ut_slices_add_complete(struct ut_slices *slices, const struct ut_event *event, uint64_t stack)
{
    const struct ut_slice_extent extent = {stack, {event->time_ns + event->duration_ns, 0}, false};
    add_event(slices, (struct ut_sort_key){event->time_ns, UINT64_MAX - event->duration_ns}, extent,
              event);
}

void ut_slices_add_ordered(struct ut_slices *slices, const struct ut_event *event)
{
    const uint32_t index = event->track->index;
    if (!UT_ARRAY_RESERVE(slices->latest_ns, slices->latest_capacity, (size_t)index + 1)) {
        ut_input_out_of_memory(slices->input);
        return;
    }
    slices->latest_ns[index] = UT_MAX(slices->latest_ns[index], event->time_ns);
    struct entry *entry =
        add_event(slices, (struct ut_sort_key){slices->latest_ns[index], ++slices->serial},
                  (struct ut_slice_extent){.end.time_ns = event->time_ns}, event);
    if (entry)
        entry->keeps_order = true;
}

static void open_slice(struct pairing *pairing, struct ut_sort_key moment, const struct edge *edge,
                       size_t size)
{
    struct ut_input *input = pairing->slices->input;
    if (pairing->open_count == UT_LIMIT_OPEN_SLICES || pairing->open_size > UT_LIMIT_STATE) {
        ut_input_fail(input, UT_TOO_MANY_OPEN_SLICES);
        return;
    }
    struct open_begin *outer = ut_map_get(&pairing->innermost, edge->stack);
    struct open_begin *begin = malloc(offsetof(struct open_begin, event) + size);
    if (!begin || !ut_map_put(&pairing->innermost, edge->stack, begin)) {
        free(begin);
        ut_input_out_of_memory(input);
        return;
    }
    begin->outer = outer;
    begin->moment = moment;
    begin->size = size;
    memcpy(&begin->event, &edge->event, size);
    pairing->open_count++;
    pairing->open_size += size;
}

/* Frees `begin`. `results` is the stored end, or empty. */
static void close_slice(struct pairing *pairing, struct open_begin *begin,
                        struct ut_slice_extent extent, struct ut_text results)
{
    struct entry *entry =
        pairing->slices->input->failed
            ? NULL
            : add_entry(pairing->slices, begin->moment, extent, begin->size + results.size);
    if (entry)
        memcpy(&entry->event, &begin->event, begin->size);
    if (entry && results.size) {
        entry->results_offset = (uint32_t)begin->size;
        memcpy((char *)&entry->event + begin->size, results.data, results.size);
    }
    pairing->open_count--;
    pairing->open_size -= begin->size;
    free(begin);
}

static void leave_unfinished(struct pairing *pairing, struct open_begin *begin, uint64_t stack,
                             struct ut_sort_key moment)
{
    for (struct open_begin *outer; begin; begin = outer) {
        outer = begin->outer;
        close_slice(pairing, begin, (struct ut_slice_extent){stack, moment, true}, UT_TEXT(""));
    }
}

static bool names_match(const struct pairing *pairing, struct ut_stored_event *stored,
                        struct ut_name name)
{
    if (stored->name_id && name.id)
        return stored->name_id == name.id;
    struct ut_event begin;
    ut_load_event(stored, pairing->slices->names, &begin);
    return !begin.name.text.size || ut_text_equal(begin.name.text, name.text);
}

static void end_slice(struct pairing *pairing, struct ut_sort_key moment, struct edge *edge,
                      size_t size)
{
    struct ut_event end;
    ut_load_event(&edge->event, pairing->slices->names, &end);
    struct open_begin *begin = ut_map_get(&pairing->innermost, edge->stack), *inner = NULL;
    for (int depth = 1;
         begin && end.name.text.size && !names_match(pairing, &begin->event, end.name); depth++) {
        inner = begin;
        begin = depth < MAX_SEARCH_DEPTH ? begin->outer : NULL;
    }
    if (!begin) {
        end.type = UT_EVENT_UNMATCHED;
        end.count = 1;
        add_event(pairing->slices, moment, (struct ut_slice_extent){0}, &end);
        return;
    }
    if (inner)
        inner->outer = begin->outer;
    else if (begin->outer)
        ut_map_put(&pairing->innermost, edge->stack, begin->outer); /* replacing cannot fail */
    else
        ut_map_remove(&pairing->innermost, edge->stack);
    close_slice(pairing, begin, (struct ut_slice_extent){edge->stack, moment, false},
                (struct ut_text){(const char *)&edge->event, end.arg_count ? size : 0});
}

static void pair_edges(struct ut_slices *slices)
{
    struct pairing pairing = {.slices = slices};
    struct ut_sort_key moment;
    for (struct ut_text record; ut_sorter_next(&slices->edges, &moment, &record);) {
        struct edge *edge = (void *)record.data;
        const size_t size = record.size - offsetof(struct edge, event);
        if (edge->event.type == UT_EVENT_BEGIN)
            open_slice(&pairing, moment, edge, size);
        else if (edge->event.type == UT_EVENT_END)
            end_slice(&pairing, moment, edge, size);
        else
            leave_unfinished(&pairing, ut_map_remove(&pairing.innermost, edge->stack), edge->stack,
                             moment);
    }
    for (size_t i = 0; i < pairing.innermost.capacity; i++) {
        const struct ut_map_slot *slot = &pairing.innermost.slots[i];
        leave_unfinished(&pairing, slot->value, slot->key,
                         (struct ut_sort_key){UINT64_MAX, UINT64_MAX});
    }
    ut_map_fini(&pairing.innermost);
}

static void write_slice(const struct ut_slices *slices, struct ut_slice_lanes *lanes,
                        struct entry *entry, struct ut_event *event)
{
    ut_slice_lanes_begin(lanes, event, entry->extent);
    if (!entry->results_offset || slices->input->failed)
        return;
    struct ut_event results;
    ut_load_event((void *)((char *)&entry->event + entry->results_offset), slices->names, &results);
    results.type = UT_EVENT_ARGS;
    results.track = event->track;
    results.time_ns = event->time_ns;
    lanes->sink->write(lanes->sink, &results);
}

void ut_slices_finish(struct ut_slices *slices, struct ut_sink *sink, uint32_t *track_count,
                      uint64_t origin_ns)
{
    pair_edges(slices);
    ut_sorter_fini(&slices->edges);

    struct ut_slice_lanes lanes = {.input = slices->input, .sink = sink};
    lanes.track_count = track_count;
    struct ut_sort_key moment;
    for (struct ut_text record; ut_sorter_next(&slices->timeline, &moment, &record);) {
        struct entry *entry = (void *)record.data;
        struct ut_event event;
        moment.time_ns -= origin_ns;
        entry->extent.end.time_ns -= origin_ns;
        ut_slice_lanes_advance(&lanes, moment);
        ut_load_event(&entry->event, slices->names, &event);
        event.time_ns = entry->keeps_order ? entry->extent.end.time_ns : moment.time_ns;
        if (!entry->keeps_order && event.type == UT_EVENT_BEGIN) {
            write_slice(slices, &lanes, entry, &event);
            continue;
        }
        if (!entry->keeps_order && event.type == UT_EVENT_INSTANT &&
            event.track->kind == UT_TRACK_NAMED)
            event.track = ut_slice_lanes_find(&lanes, entry->extent.stack, event.track);
        sink->write(sink, &event);
    }
    ut_slice_lanes_fini(&lanes);
    ut_sorter_fini(&slices->timeline);
    free(slices->latest_ns);
}
