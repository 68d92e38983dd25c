#include "vulkan/functions.h"

#include <string.h>

static PFN_vkVoidFunction get_either(PFN_vkGetDeviceProcAddr get, VkDevice device, const char *name,
                                     const char *alias)
{
    const PFN_vkVoidFunction function = get(device, name);
    return function ? function : get(device, alias);
}

bool ut_vk_load_functions(struct ut_vk_functions *vk, PFN_vkGetDeviceProcAddr get, VkDevice device)
{
    bool complete = true;
#define LOAD(name)                                    \
    vk->name = (PFN_vk##name)get(device, "vk" #name); \
    complete &= vk->name != NULL;
    UT_VK_CORE_FUNCTIONS(LOAD)
#undef LOAD

    /* An extension's name comes first: some drivers also return core functions of a version that
     * the program did not ask for. */
    vk->QueueSubmit2 =
        (PFN_vkQueueSubmit2)get_either(get, device, "vkQueueSubmit2KHR", "vkQueueSubmit2");
    vk->ResetQueryPool =
        (PFN_vkResetQueryPool)get_either(get, device, "vkResetQueryPoolEXT", "vkResetQueryPool");
    return complete;
}

const void *ut_vk_find_struct(const void *chain, VkStructureType type)
{
    const VkBaseInStructure *link = chain;
    while (link && link->sType != type)
        link = link->pNext;
    return link;
}

bool ut_vk_has_extension(const VkDeviceCreateInfo *info, const char *name)
{
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++) {
        if (strcmp(info->ppEnabledExtensionNames[i], name) == 0)
            return true;
    }
    return false;
}
