#include "read/order/window.h"

#include <stdlib.h>

#include "read/bounds.h"
#include "read/order/stored_event.h"

struct held {
    size_t size;
    _Alignas(uint64_t) struct ut_stored_event event;
};

bool ut_sorting_window_add(struct ut_sorting_window *window, const struct ut_event *event)
{
    const size_t size = offsetof(struct held, event) + ut_stored_event_size(event);
    struct held *held = malloc(size);
    const struct ut_heap_item item = {{event->time_ns, window->position},
                                      event->type == UT_EVENT_END, /* it follows its ARGS */
                                      held};
    if (!held || !ut_heap_push(&window->heap, item)) {
        free(held);
        return false;
    }
    held->size = size;
    ut_store_event(&held->event, event);
    window->size += size;
    return true;
}

bool ut_sorting_window_take(struct ut_sorting_window *window, bool is_last,
                            const struct ut_intern *names, struct ut_event *event)
{
    if (window->taken)
        free(window->taken);
    window->taken = NULL;
    if (!window->heap.count)
        return false;
    const struct ut_sort_key moment = window->heap.items[0].moment;
    if (!is_last && window->position - moment.rank < UT_SORTING_DISTANCE &&
        window->size < UT_SORTING_MEMORY / 2)
        return false;

    struct held *held = window->taken = ut_heap_pop(&window->heap).data;
    window->size -= held->size;
    ut_load_event(&held->event, names, event);
    event->time_ns = moment.time_ns;
    return true;
}
