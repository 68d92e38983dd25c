/* Presents frames to no window, where the driver has VK_EXT_headless_surface, so that tools see
 * real frames. With any other driver, these calls do nothing beyond creating the device. */
#pragma once

#include "vkx.h"

enum {
    MAX_SWAPCHAIN_IMAGES = 16
};

struct display {
    const struct vkx *vk;
    VkSurfaceKHR surface;
    VkSwapchainKHR swapchain; /* null if the driver can't present */
    VkImage images[MAX_SWAPCHAIN_IMAGES];
    uint32_t current;
    VkFence acquired;
    const void *present_next; /* the chain of each present; may be NULL */
};

/* Also creates the instance and the device, with the extensions that presenting needs. */
void display_init(struct display *display, struct vkx *vk, VkExtent2D size);
/* Opens one more window, on a device that has those extensions. */
void display_open(struct display *display, const struct vkx *vk, VkExtent2D size);
/* Leaves the instance and the device to the caller. */
void display_finish(struct display *display);

/* Acquires the next image and records a blit to it. `picture` is in TRANSFER_SRC_OPTIMAL. */
void display_record(struct display *display, VkCommandBuffer commands,
                    const struct vkx_image *picture);
/* Call it once the recorded commands have completed. */
void display_present(struct display *display);
