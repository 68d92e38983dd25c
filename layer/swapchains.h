/* Swapchains, and the frames that their presents end. */
#pragma once

#include "queue.h"

void ut_layer_swapchains_add(struct ut_layer_device *device, uint32_t count,
                             const VkSwapchainKHR *handles, const VkSwapchainCreateInfoKHR *infos);
void ut_layer_swapchain_images_add(struct ut_layer_device *device, VkSwapchainKHR swapchain,
                                   uint32_t count, const VkImage *images);
void ut_layer_swapchain_remove(struct ut_layer_device *device, VkSwapchainKHR swapchain);

/* Calls `next`, inside a CPU scope. */
VkResult ut_layer_present(struct ut_layer_queue *queue, PFN_vkQueuePresentKHR next,
                          const VkPresentInfoKHR *info);
