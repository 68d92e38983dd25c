#include "chain.h"

#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

#include "base/keep_errno.h"
#include "base/macros.h"
#include "layer_api.h"

static size_t size_of(const VkBaseInStructure *link)
{
    if (link->sType == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO)
        return sizeof(VkLayerDeviceCreateInfo);
    return ut_layer_struct_size(link->sType);
}

void *ut_layer_chain_unshare(const void **chain, const void *link, size_t link_size, void **copies)
{
    UT_KEEP_ERRNO;
    size_t total = link_size;
    for (const VkBaseInStructure *each = *chain; each != link; each = each->pNext) {
        if (size_of(each) == 0)
            return NULL;
        total += UT_ALIGN(size_of(each), sizeof(uint64_t));
    }
    char *room = malloc(total);
    if (!room)
        return NULL;

    const VkBaseInStructure *each = *chain;
    *chain = *copies = room;
    for (; each != link; each = each->pNext) {
        VkBaseOutStructure *copy = memcpy(room, each, size_of(each));
        room += UT_ALIGN(size_of(each), sizeof(uint64_t));
        copy->pNext = (void *)room;
    }
    return memcpy(room, link, link_size);
}
