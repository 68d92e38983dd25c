/* What an event holds in place of its timestamp, and of each word of an indirect argument: the
 * number under which the value will be found. Numbers follow the order of execution, and are
 * rebased when a secondary joins a primary and when a primary joins a submit.
 *
 * So the buffers that src/gpu manages for us are plain host memory. It need not know how many
 * queries a timestamp takes, or when Vulkan lets it be written. */
#pragma once

#include <string.h>

#include <utrace/gpu.h>

#define UT_VK_SLOT_SIZE 4u
#define UT_VK_MAX_INDIRECT_SIZE 128u

enum ut_vk_slot_kind {
    UT_VK_SLOT_NONE,
    UT_VK_SLOT_START,
    UT_VK_SLOT_END,
    UT_VK_SLOT_ARGUMENT,
};

struct ut_vk_slot {
    uint32_t number : 30, kind : 2;
};
_Static_assert(sizeof(struct ut_vk_slot) == UT_VK_SLOT_SIZE, "a slot stands in for one word");

static inline struct ut_vk_slot ut_vk_slot_load(const void *buffer, uint64_t offset)
{
    struct ut_vk_slot slot;
    memcpy(&slot, (const char *)buffer + offset, sizeof(slot));
    return slot;
}

static inline void ut_vk_slot_store(void *buffer, uint64_t offset, enum ut_vk_slot_kind kind,
                                    uint32_t number)
{
    const struct ut_vk_slot slot = {.number = number, .kind = kind};
    memcpy((char *)buffer + offset, &slot, sizeof(slot));
}

struct ut_vk_rebase {
    uint32_t first_result, first_word;
    /* The source has this many results. A higher number stands for a deferred timestamp that was
     * never written, and is replaced by one of the fallbacks. */
    uint32_t result_count;
    uint32_t fallback_start, fallback_end;
};

/* Appends all the events of `from` to `into`. */
void ut_vk_slots_clone(struct u_trace *from, struct u_trace *into, struct ut_vk_rebase rebase);

/* The fields that all our contexts share. */
struct u_trace_context_params ut_vk_slots_params(void);
