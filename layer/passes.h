/* Render pass objects and dynamic rendering. Call the functions named `starts` before the driver's
 * command, and the others after it. */
#pragma once

#include "commands.h"

void ut_layer_render_pass_add(struct ut_layer_device *device, VkRenderPass handle,
                              const VkRenderPassCreateInfo *info);
void ut_layer_render_pass_add2(struct ut_layer_device *device, VkRenderPass handle,
                               const VkRenderPassCreateInfo2 *info);
void ut_layer_framebuffer_add(struct ut_layer_device *device, VkFramebuffer handle,
                              const VkFramebufferCreateInfo *info);

void ut_layer_render_pass_starts(struct ut_layer_commands *commands,
                                 const VkRenderPassBeginInfo *info);
void ut_layer_subpass_enter(struct ut_layer_commands *commands, VkSubpassContents contents);

/* For a secondary that begins inside a pass. */
void ut_layer_render_pass_continue(struct ut_layer_commands *commands,
                                   const VkCommandBufferInheritanceInfo *inherited);

void ut_layer_rendering_starts(struct ut_layer_commands *commands, const VkRenderingInfo *info);
void ut_layer_rendering_enter(struct ut_layer_commands *commands, const VkRenderingInfo *info);

void ut_layer_pass_ended(struct ut_layer_commands *commands);
