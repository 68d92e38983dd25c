/* The GPU ranges of U_TRACE_VK_SCOPE. A C block may well outlast its command buffer's recording, so
 * the layer keeps track of the open ones, and ends them itself when the recording ends. */
#pragma once

#include "commands.h"
#include "vulkan/scope_interface.h"

VKAPI_ATTR const struct ut_vk_scope_interface *VKAPI_CALL ut_layer_GetScopeInterfaceUTRACE(void);

/* Call before a recording ends. */
void ut_layer_scopes_end_all(struct ut_layer_commands *commands);
