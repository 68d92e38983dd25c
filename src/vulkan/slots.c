#include "vulkan/slots.h"

#include <stdlib.h>

static void *create_buffer(struct u_trace_context *context, uint64_t size)
{
    (void)context;
    return calloc(1, (size_t)size);
}

static void delete_buffer(struct u_trace_context *context, void *buffer)
{
    (void)context;
    free(buffer);
}

struct u_trace_context_params ut_vk_slots_params(void)
{
    return (struct u_trace_context_params){
        .timestamp_size_bytes = UT_VK_SLOT_SIZE,
        .max_indirect_size_bytes = UT_VK_MAX_INDIRECT_SIZE,
        .create_buffer = create_buffer,
        .delete_buffer = delete_buffer,
        .recycle_buffers = true,
    };
}

static uint32_t rebased(struct ut_vk_slot slot, const struct ut_vk_rebase *rebase)
{
    if (slot.kind == UT_VK_SLOT_ARGUMENT)
        return rebase->first_word + slot.number;
    if (slot.number < rebase->result_count)
        return rebase->first_result + slot.number;
    return slot.kind == UT_VK_SLOT_END ? rebase->fallback_end : rebase->fallback_start;
}

static void copy_slots(struct u_trace_context *context, void *rebase, void *from,
                       uint64_t from_offset, void *to, uint64_t to_offset, uint64_t size)
{
    (void)context;
    for (uint64_t at = 0; at + UT_VK_SLOT_SIZE <= size; at += UT_VK_SLOT_SIZE) {
        const struct ut_vk_slot slot = ut_vk_slot_load(from, from_offset + at);
        ut_vk_slot_store(to, to_offset + at, slot.kind, rebased(slot, rebase));
    }
}

void ut_vk_slots_clone(struct u_trace *from, struct u_trace *into, struct ut_vk_rebase rebase)
{
    u_trace_clone_append(u_trace_begin_iterator(from), u_trace_end_iterator(from), into, &rebase,
                         copy_slots);
}
