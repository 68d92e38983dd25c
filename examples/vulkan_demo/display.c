#include "display.h"

#include <utrace/cpu.h>

static VkSurfaceKHR create_surface(const struct vkx *vk)
{
    VkHeadlessSurfaceCreateInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT,
    };
    VkSurfaceKHR surface;
    VKX_CHECK(
        VKX_INSTANCE_PROC(vk, vkCreateHeadlessSurfaceEXT)(vk->instance, &info, NULL, &surface));
    return surface;
}

/* The instance lists the extensions of all drivers, and a driver without this one must not be
 * asked about the surface. With a single device, there is no doubt whose extension it is. */
static bool can_present(const struct display *display)
{
    const struct vkx *vk = display->vk;
    uint32_t device_count;
    VKX_CHECK(vkEnumeratePhysicalDevices(vk->instance, &device_count, NULL));
    if (!display->surface || device_count > 1)
        return false;
    VkBool32 supported;
    VKX_CHECK(vkGetPhysicalDeviceSurfaceSupportKHR(vk->physical_device, vk->queue_family,
                                                   display->surface, &supported));
    return supported && vkx_has_device_extension(vk, VK_KHR_SWAPCHAIN_EXTENSION_NAME);
}

static void create_swapchain(struct display *display, VkExtent2D size)
{
    const struct vkx *vk = display->vk;
    VkSurfaceCapabilitiesKHR capabilities;
    VKX_CHECK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(vk->physical_device, display->surface,
                                                        &capabilities));
    VkSurfaceFormatKHR format;
    VKX_CHECK(vkGetPhysicalDeviceSurfaceFormatsKHR(vk->physical_device, display->surface,
                                                   &(uint32_t){1}, &format));
    VkSwapchainCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .surface = display->surface,
        .minImageCount = capabilities.minImageCount,
        .imageFormat = format.format,
        .imageColorSpace = format.colorSpace,
        .imageExtent = size,
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        .preTransform = capabilities.currentTransform,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = VK_PRESENT_MODE_FIFO_KHR,
    };
    VKX_CHECK(vkCreateSwapchainKHR(vk->device, &info, NULL, &display->swapchain));

    uint32_t count;
    VKX_CHECK(vkGetSwapchainImagesKHR(vk->device, display->swapchain, &count, NULL));
    VKX_CHECK(count <= MAX_SWAPCHAIN_IMAGES ? VK_SUCCESS : VK_ERROR_TOO_MANY_OBJECTS);
    VKX_CHECK(vkGetSwapchainImagesKHR(vk->device, display->swapchain, &count, display->images));
    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VKX_CHECK(vkCreateFence(vk->device, &fence, NULL, &display->acquired));
}

void display_init(struct display *display, struct vkx *vk, VkExtent2D size)
{
    U_TRACE_FUNC();
    static const char *const for_instance[] = {VK_KHR_SURFACE_EXTENSION_NAME,
                                               VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME, NULL};
    static const char *const for_device[] = {VK_KHR_SWAPCHAIN_EXTENSION_NAME, NULL};

    bool headless = vkx_has_instance_extension(VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME);
    vkx_create_instance(vk, VK_API_VERSION_1_1, headless ? for_instance : NULL);
    *display = (struct display){.vk = vk};
    if (headless)
        display->surface = create_surface(vk);
    bool presents = can_present(display);
    vkx_create_device(vk, NULL, presents ? for_device : NULL);
    if (presents)
        create_swapchain(display, size);
}

void display_open(struct display *display, const struct vkx *vk, VkExtent2D size)
{
    *display = (struct display){.vk = vk, .surface = create_surface(vk)};
    create_swapchain(display, size);
}

void display_finish(struct display *display)
{
    const struct vkx *vk = display->vk;
    if (display->swapchain) {
        VKX_CHECK(vkQueueWaitIdle(vk->queue));
        vkDestroyFence(vk->device, display->acquired, NULL);
        vkDestroySwapchainKHR(vk->device, display->swapchain, NULL);
    }
    if (display->surface)
        vkDestroySurfaceKHR(vk->instance, display->surface, NULL);
}

static VkImage acquire_image(struct display *display)
{
    U_TRACE_FUNC();
    VkDevice device = display->vk->device;
    VKX_CHECK(vkAcquireNextImageKHR(device, display->swapchain, UINT64_MAX, VK_NULL_HANDLE,
                                    display->acquired, &display->current));
    VKX_CHECK(vkWaitForFences(device, 1, &display->acquired, VK_TRUE, UINT64_MAX));
    VKX_CHECK(vkResetFences(device, 1, &display->acquired));
    return display->images[display->current];
}

void display_record(struct display *display, VkCommandBuffer commands,
                    const struct vkx_image *picture)
{
    if (!display->swapchain)
        return;
    VkImage image = acquire_image(display);
    VkImageSubresourceLayers color = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
    VkOffset3D corner = {(int32_t)picture->info.size.width, (int32_t)picture->info.size.height, 1};
    VkImageBlit whole = {
        .srcSubresource = color,
        .srcOffsets[1] = corner,
        .dstSubresource = color,
        .dstOffsets[1] = corner,
    };
    const VkImageLayout layout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
    vkx_transition(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, layout);
    vkCmdBlitImage(commands, picture->handle, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, image, layout,
                   1, &whole, VK_FILTER_NEAREST);
    vkx_transition(commands, image, layout, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
}

void display_present(struct display *display)
{
    if (!display->swapchain)
        return;
    U_TRACE_SCOPE("present");
    VkPresentInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
        .pNext = display->present_next,
        .swapchainCount = 1,
        .pSwapchains = &display->swapchain,
        .pImageIndices = &display->current,
    };
    VKX_CHECK(vkQueuePresentKHR(display->vk->queue, &info));
}
