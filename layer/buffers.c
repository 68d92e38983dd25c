#include "buffers.h"

#include <stdlib.h>

#include "base/log.h"
#include "chain.h"

struct buffer {
    VkBuffer handle;
    VkDeviceSize size;
    VkDeviceAddress address; /* only in UT_LAYER_ADDRESSED_BUFFER */
    bool may_capture;
};

static struct buffer *find(struct ut_layer_device *device, enum ut_layer_table table,
                           VkBuffer handle)
{
    return ut_objects_find(&device->tables[table], (uint64_t)handle);
}

/* External and replayed memory was sized for the usage that the program gave, which must stay. */
static bool has_fixed_usage(const VkBufferCreateInfo *info)
{
    const VkExternalMemoryBufferCreateInfo *external =
        ut_vk_find_struct(info->pNext, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO);
    return (external && external->handleTypes) ||
           (info->flags & VK_BUFFER_CREATE_DEVICE_ADDRESS_CAPTURE_REPLAY_BIT);
}

/* Changes `info`, the caller's copy, and returns whether indirect arguments may be copied from such
 * a buffer. The caller frees `*chain_copies`. */
static bool allow_capture(const struct ut_layer_device *device, VkBufferCreateInfo *info,
                          void **chain_copies)
{
    if (!device->captures_indirects || (info->flags & VK_BUFFER_CREATE_PROTECTED_BIT))
        return false;
    const VkBufferUsageFlags2CreateInfoKHR *wide =
        ut_vk_find_struct(info->pNext, VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR);
    const VkFlags64 usage = wide ? wide->usage : info->usage;
    if (!(usage & VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT))
        return false;
    if (usage & VK_BUFFER_USAGE_TRANSFER_SRC_BIT)
        return true;
    if (has_fixed_usage(info))
        return false;

    if (!wide) {
        info->usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
        return true;
    }
    VkBufferUsageFlags2CreateInfoKHR *ours =
        ut_layer_chain_unshare(&info->pNext, wide, sizeof(*wide), chain_copies);
    if (ours)
        ours->usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
    return ours;
}

VkResult ut_layer_buffer_create(struct ut_layer_device *device, PFN_vkCreateBuffer next,
                                const VkBufferCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkBuffer *handle)
{
    VkBufferCreateInfo extended = *info;
    void *chain_copies = NULL;
    const bool may_capture = allow_capture(device, &extended, &chain_copies);
    const VkResult result = next(device->handle, &extended, allocator, handle);
    free(chain_copies);
    if (result == VK_SUCCESS) {
        const struct buffer buffer = {*handle, info->size, .may_capture = may_capture};
        ut_objects_add(&device->tables[UT_LAYER_BUFFER], (uint64_t)*handle, &buffer,
                       sizeof(buffer));
    }
    return result;
}

void ut_layer_buffer_requirements(struct ut_layer_device *device,
                                  PFN_vkGetDeviceBufferMemoryRequirements next,
                                  const VkDeviceBufferMemoryRequirements *info,
                                  VkMemoryRequirements2 *requirements)
{
    VkBufferCreateInfo extended = *info->pCreateInfo;
    VkDeviceBufferMemoryRequirements query = *info;
    void *chain_copies = NULL;
    allow_capture(device, &extended, &chain_copies);
    query.pCreateInfo = &extended;
    next(device->handle, &query, requirements);
    free(chain_copies);
}

void ut_layer_buffer_set_address(struct ut_layer_device *device, VkBuffer handle,
                                 VkDeviceAddress address)
{
    const struct buffer *buffer =
        device->captures_indirects ? find(device, UT_LAYER_BUFFER, handle) : NULL;
    if (!buffer || !buffer->may_capture)
        return;
    struct buffer addressed = *buffer;
    addressed.address = address;
    ut_objects_add(&device->tables[UT_LAYER_ADDRESSED_BUFFER], (uint64_t)handle, &addressed,
                   sizeof(addressed));
}

uint64_t ut_layer_fill_size(struct ut_layer_device *device, VkBuffer handle, VkDeviceSize offset,
                            VkDeviceSize size)
{
    if (size != VK_WHOLE_SIZE)
        return size;
    const struct buffer *buffer = find(device, UT_LAYER_BUFFER, handle);
    return buffer ? (buffer->size - offset) / sizeof(uint32_t) * sizeof(uint32_t) : 0;
}

static bool holds_word(const struct buffer *buffer, VkDeviceSize offset)
{
    return offset < buffer->size && buffer->size - offset >= sizeof(uint32_t);
}

static struct u_trace_address not_captured(void)
{
    UT_LOG_ONCE("some indirect arguments are shown as '?': their buffer can't be copied from");
    return (struct u_trace_address){0};
}

struct u_trace_address ut_layer_in_buffer(const struct ut_layer_commands *commands, VkBuffer handle,
                                          VkDeviceSize offset)
{
    if (!commands->device->captures_indirects || !handle)
        return (struct u_trace_address){0};
    struct buffer *buffer = find(commands->device, UT_LAYER_BUFFER, handle);
    if (!buffer || !buffer->may_capture)
        return not_captured();
    /* With a count buffer, the arguments may lie past the buffer's end, as long as the count is 0.
     */
    return (struct u_trace_address){holds_word(buffer, offset) ? &buffer->handle : NULL, offset};
}

struct address_search {
    VkDeviceAddress address;
    struct buffer *found;
};

/* The match is copied while the table is locked, because another thread replaces the record if it
 * asks for the buffer's address again. */
static bool holds_address(void *record, const void *wanted)
{
    const struct buffer *buffer = record;
    const struct address_search *search = wanted;
    if (!holds_word(buffer, search->address - buffer->address))
        return false;
    *search->found = *buffer;
    return true;
}

struct u_trace_address ut_layer_at_address(const struct ut_layer_commands *commands,
                                           VkDeviceAddress base, VkDeviceSize offset)
{
    const VkDeviceAddress address = base + offset;
    if (!commands->device->captures_indirects || !base)
        return (struct u_trace_address){0};
    struct buffer buffer = {0};
    if (!ut_objects_search(&commands->device->tables[UT_LAYER_ADDRESSED_BUFFER], holds_address,
                           &(struct address_search){address, &buffer}))
        return not_captured();
    return ut_layer_in_buffer(commands, buffer.handle, address - buffer.address);
}
