/* The formats and sizes of images, their views and those of swapchains. */
#pragma once

#include "arguments.h"
#include "device.h"

void ut_layer_image_add(struct ut_layer_device *device, VkImage handle,
                        const VkImageCreateInfo *info);
void ut_layer_view_add(struct ut_layer_device *device, VkImageView handle,
                       const VkImageViewCreateInfo *info);

/* These never return NULL: an unknown handle gives zeros. A view has its image's size. */
const struct ut_layer_image *ut_layer_image_find(struct ut_layer_device *device, VkImage handle);
const struct ut_layer_image *ut_layer_view_find(struct ut_layer_device *device, VkImageView handle);

/* Adds the debug name of the view, or else that of its image, to a name list. */
void ut_layer_view_add_name(struct ut_layer_device *device, VkImageView handle,
                            struct ut_bytes *list);

/* How many array layers a region covers. */
uint32_t ut_layer_layers(struct ut_layer_device *device, VkImage image,
                         const VkImageSubresourceLayers *subresource);

void ut_layer_swapchain_image_add(struct ut_layer_device *device, VkImage handle,
                                  VkSwapchainKHR swapchain, struct ut_layer_image image);
void ut_layer_swapchain_images_remove(struct ut_layer_device *device, VkSwapchainKHR swapchain);
