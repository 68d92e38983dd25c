#include "swapchains.h"

#include <utrace/cpu.h>

#include "chain.h"
#include "images.h"
#include "interpose/polling.h"
#include "interpose/windows.h"
#include "zink.h"

/* The program's synchronisation of a swapchain guards its record too. */
struct swapchain {
    struct ut_layer_image image;
    struct ut_window window; /* not opened where OpenGL's swaps end the frames */
    VkPresentModeKHR present_mode;
};

static struct swapchain *find(struct ut_layer_device *device, VkSwapchainKHR handle)
{
    return ut_objects_find(&device->tables[UT_LAYER_SWAPCHAIN], (uint64_t)handle);
}

static void close_window(struct ut_layer_device *device, VkSwapchainKHR handle)
{
    const struct swapchain *swapchain = find(device, handle);
    if (swapchain && swapchain->window.number)
        ut_window_close(&swapchain->window);
}

void ut_layer_swapchains_add(struct ut_layer_device *device, uint32_t count,
                             const VkSwapchainKHR *handles, const VkSwapchainCreateInfoKHR *infos)
{
    for (uint32_t i = 0; i < count; i++) {
        const VkSwapchainCreateInfoKHR *info = &infos[i];
        struct swapchain swapchain = {
            .image = {info->imageFormat, info->imageExtent.width, info->imageExtent.height,
                      info->imageArrayLayers, VK_SAMPLE_COUNT_1_BIT},
            .present_mode = info->presentMode,
        };
        close_window(device, info->oldSwapchain);
        if (!device->is_beneath_opengl || !ut_layer_opengl_ends_frames())
            ut_window_open(&swapchain.window);
        ut_objects_add(&device->tables[UT_LAYER_SWAPCHAIN], (uint64_t)handles[i], &swapchain,
                       sizeof(swapchain));
    }
}

void ut_layer_swapchain_images_add(struct ut_layer_device *device, VkSwapchainKHR swapchain,
                                   uint32_t count, const VkImage *images)
{
    const struct swapchain *record = find(device, swapchain);
    for (uint32_t i = 0; record && i < count; i++)
        ut_layer_swapchain_image_add(device, images[i], swapchain, record->image);
}

void ut_layer_swapchain_remove(struct ut_layer_device *device, VkSwapchainKHR swapchain)
{
    close_window(device, swapchain);
    ut_layer_swapchain_images_remove(device, swapchain);
    ut_objects_remove(&device->tables[UT_LAYER_SWAPCHAIN], (uint64_t)swapchain);
}

/* A mode that is given with a present holds for the later ones too. */
static void update_present_mode(struct swapchain *swapchain, const VkPresentInfoKHR *info,
                                uint32_t index)
{
#ifdef VK_EXT_swapchain_maintenance1
    const VkSwapchainPresentModeInfoEXT *modes =
        ut_vk_find_struct(info->pNext, VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODE_INFO_EXT);
    if (modes)
        swapchain->present_mode = modes->pPresentModes[index];
#else
    (void)swapchain, (void)info, (void)index;
#endif
}

/* These are the modes in which the display's refresh rate can hold a program back. */
static bool waits_for_vblank(VkPresentModeKHR mode)
{
    return mode == VK_PRESENT_MODE_FIFO_KHR || mode == VK_PRESENT_MODE_FIFO_RELAXED_KHR;
}

VkResult ut_layer_present(struct ut_layer_queue *queue, PFN_vkQueuePresentKHR next,
                          const VkPresentInfoKHR *info)
{
    /* The scope describes the swapchain that ends the frame, or else the first. */
    struct swapchain shown = {.present_mode = VK_PRESENT_MODE_MAX_ENUM_KHR};
    bool ends_frame = false;
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        struct swapchain *swapchain = find(queue->device, info->pSwapchains[i]);
        if (swapchain)
            update_present_mode(swapchain, info, i);
        const bool is_pacing =
            !swapchain || (swapchain->window.number && ut_window_present(&swapchain->window));
        if (swapchain && (i == 0 || is_pacing))
            shown = *swapchain;
        ends_frame |= is_pacing;
    }

    ut_polling_stop();
    VkResult result;
    {
        U_TRACE_SCOPE_WITH(
            (U_TRACE_ROLE(PRESENT), U_TRACE_UINT("swapchain", shown.window.number),
             U_TRACE_TEXT("present_mode", ut_layer_name_VkPresentModeKHR(shown.present_mode)),
             U_TRACE_BOOL("vsync", waits_for_vblank(shown.present_mode))),
            "vkQueuePresentKHR");
        result = next(queue->handle, info);
    }
    ut_layer_frame_may_end(queue, info->pNext);
    if (ends_frame && !atomic_load(&queue->device->marks_frames))
        ut_layer_end_frame(queue);
    return result;
}
