/* How U_TRACE_VK_SCOPE reaches the layer. The program's copy of the library may be a static one of
 * another version, so it asks the loaded layer for this table by name, as the loader would. The
 * table only ever grows at its end. Each call needs the command buffer's usual synchronisation. */
#pragma once

#include <vulkan/vulkan_core.h>

#include "base/macros.h"
#include "cpu/scope_call.h"

#define UT_VK_LAYER_SONAME "libVkLayer_utrace_gpu.so"

/* The layer's vkGetInstanceProcAddr has a function of this name, also for a NULL instance. */
#define UT_VK_SCOPE_INTERFACE_NAME "vkGetScopeInterfaceUTRACE"

struct ut_vk_scope_interface {
    uint32_t size; /* of this struct */

    /* Whether a scope in this command buffer would be timed now. */
    bool (*is_timed)(VkCommandBuffer commands);

    /* `id` is unique in the process and not 0. A block's scope is ended by its id, and id 0 ends
     * the innermost scope that is not a block's. Scopes that are open inside it are abandoned. */
    void (*begin)(VkCommandBuffer commands, uint64_t id, bool is_block,
                  const struct ut_scope_call *call);
    void (*end)(VkCommandBuffer commands, uint64_t id);
};

UT_BEGIN_SHARED

/* The layer calls this when it is loaded, in case the program has already looked for it. */
void ut_vk_scope_note_layer(void);

UT_END_SHARED

typedef const struct ut_vk_scope_interface *(VKAPI_PTR *PFN_ut_vk_get_scope_interface)(void);
