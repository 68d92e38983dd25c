#include "capture/switch_table.h"

#include <stdio.h>

#include "capture/buffer.h"

static struct toggle {
    const char *name, *description;
    uint64_t *enabled;
    uint64_t bit;
} toggles[UT_MAX_SWITCHES];
static uint32_t toggle_count;

/* In the region; NULL where the recorder switches nothing. */
static struct ut_switch *shared;

static void publish(uint32_t index)
{
    const struct toggle *toggle = &toggles[index];
    struct ut_switch *entry = &shared[index];
    snprintf(entry->name, sizeof(entry->name), "%s", toggle->name);
    snprintf(entry->description, sizeof(entry->description), "%s", toggle->description);
    const bool is_on = __atomic_load_n(toggle->enabled, __ATOMIC_RELAXED) & toggle->bit;
    /* This store publishes the entry: a recorder that sees a state also sees the texts. */
    atomic_store(&entry->state, is_on ? UT_SWITCH_ON : UT_SWITCH_OFF);
}

void ut_switch_table_add(const char *name, const char *description, uint64_t *enabled, uint64_t bit)
{
    for (uint32_t i = 0; i < toggle_count; i++) {
        if (toggles[i].enabled == enabled && toggles[i].bit == bit)
            return;
    }
    if (toggle_count == UT_MAX_SWITCHES)
        return;
    toggles[toggle_count] = (struct toggle){name, description, enabled, bit};
    if (shared)
        publish(toggle_count);
    toggle_count++;
}

void ut_switch_table_create(void)
{
    const struct ut_region *region = ut_buffer();
    const uint32_t site = ut_buffer_reserve_site(UT_MAX_SWITCHES * sizeof(struct ut_switch));
    shared = ut_region_switches_at(region, site);
    for (uint32_t i = 0; shared && i < toggle_count; i++)
        publish(i);
    atomic_store(&region->header->switch_site, site);
}

void ut_switch_table_apply_requests(void)
{
    for (uint32_t i = 0; shared && i < toggle_count; i++) {
        const unsigned char request = atomic_load(&shared[i].request);
        /* Relaxed: a toggle guards no data. */
        if (request == UT_SWITCH_ON)
            __atomic_fetch_or(toggles[i].enabled, toggles[i].bit, __ATOMIC_RELAXED);
        else if (request == UT_SWITCH_OFF)
            __atomic_fetch_and(toggles[i].enabled, ~toggles[i].bit, __ATOMIC_RELAXED);
        else
            continue;
        atomic_store(&shared[i].state, request);
    }
}

void ut_switch_table_after_fork(void)
{
    shared = NULL;
}
