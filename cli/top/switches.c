#include "top/switches.h"

struct update {
    struct ut_top_switches *switches;
    uint64_t seen, on; /* a bit for each entry of the list */
    bool has_changed;
};
static_assert(UT_MAX_SWITCHES <= 64, "the list fits in those bits");

/* The texts are copied before they are used, since the program could overwrite them. NULL where the
 * list is full. */
static struct ut_top_switch *find_or_add(struct update *update, const struct ut_switch *shared)
{
    struct ut_top_switches *switches = update->switches;
    struct ut_top_switch copy = {0};
    memcpy(copy.name, shared->name, sizeof(shared->name));
    for (size_t i = 0; i < switches->list.count; i++) {
        if (strcmp(switches->list.items[i].name, copy.name) == 0)
            return &switches->list.items[i];
    }
    if (switches->list.count == UT_MAX_SWITCHES)
        return NULL;
    memcpy(copy.description, shared->description, sizeof(shared->description));
    struct ut_top_switch *added = UT_PUSH(switches->list);
    *added = copy;
    update->has_changed = true;
    return added;
}

static void update_region(const struct ut_region *region, void *context)
{
    struct update *update = context;
    struct ut_switch *shared =
        ut_region_switches_at(region, atomic_load(&region->header->switch_site));
    bool has_requests = false;
    for (size_t i = 0; shared && i < UT_MAX_SWITCHES; i++) {
        const unsigned char state = atomic_load(&shared[i].state);
        const struct ut_top_switch *toggle = state ? find_or_add(update, &shared[i]) : NULL;
        if (!toggle)
            break;
        const uint64_t bit = UINT64_C(1) << (toggle - update->switches->list.items);
        update->seen |= bit;
        update->on |= state == UT_SWITCH_ON ? bit : 0;
        has_requests |= atomic_exchange(&shared[i].request, toggle->request) != toggle->request;
    }
    if (has_requests)
        ut_region_wake_control(region);
}

bool ut_top_switches_update(struct ut_top_switches *switches, struct ut_collector *collector)
{
    struct update update = {.switches = switches};
    ut_collector_visit_regions(collector, update_region, &update);
    for (size_t i = 0; i < switches->list.count; i++) {
        struct ut_top_switch *toggle = &switches->list.items[i];
        const bool is_on = update.seen >> i & 1 ? update.on >> i & 1 : toggle->is_on;
        update.has_changed |= is_on != toggle->is_on;
        toggle->is_on = is_on;
    }
    return update.has_changed;
}
