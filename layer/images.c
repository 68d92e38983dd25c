#include "images.h"

struct image_record {
    struct ut_layer_image image;
    VkImage handle;
    VkSwapchainKHR swapchain; /* null for the program's own images */
};

static const struct ut_layer_image *find(struct ut_layer_device *device, enum ut_layer_kind kind,
                                         uint64_t handle)
{
    static const struct ut_layer_image unknown;
    const struct ut_layer_image *image = ut_layer_object_find(&device->objects, kind, handle);
    return image ? image : &unknown;
}

const struct ut_layer_image *ut_layer_image_find(struct ut_layer_device *device, VkImage handle)
{
    return find(device, UT_LAYER_IMAGE, (uint64_t)handle);
}

const struct ut_layer_image *ut_layer_view_find(struct ut_layer_device *device, VkImageView handle)
{
    return find(device, UT_LAYER_VIEW, (uint64_t)handle);
}

static void add_image(struct ut_layer_device *device, VkImage handle, VkSwapchainKHR swapchain,
                      struct ut_layer_image image)
{
    const struct image_record record = {image, handle, swapchain};
    ut_layer_object_add(&device->objects, UT_LAYER_IMAGE, (uint64_t)handle, &record,
                        sizeof(record));
}

void ut_layer_image_add(struct ut_layer_device *device, VkImage handle,
                        const VkImageCreateInfo *info)
{
    add_image(device, handle, VK_NULL_HANDLE,
              (struct ut_layer_image){info->format, info->extent.width, info->extent.height,
                                      info->arrayLayers, info->samples});
}

void ut_layer_view_add(struct ut_layer_device *device, VkImageView handle,
                       const VkImageViewCreateInfo *info)
{
    struct ut_layer_image view = *ut_layer_image_find(device, info->image);
    view.format = info->format;
    ut_layer_object_add(&device->objects, UT_LAYER_VIEW, (uint64_t)handle, &view, sizeof(view));
}

uint32_t ut_layer_layers(struct ut_layer_device *device, VkImage image,
                         const VkImageSubresourceLayers *subresource)
{
    if (subresource->layerCount != VK_REMAINING_ARRAY_LAYERS)
        return subresource->layerCount;
    const uint32_t layers = ut_layer_image_find(device, image)->layers;
    return layers - UT_MIN(layers, subresource->baseArrayLayer);
}

void ut_layer_swapchains_add(struct ut_layer_device *device, uint32_t count,
                             const VkSwapchainKHR *handles, const VkSwapchainCreateInfoKHR *infos)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct ut_layer_image image = {infos[i].imageFormat, infos[i].imageExtent.width,
                                             infos[i].imageExtent.height, infos[i].imageArrayLayers,
                                             VK_SAMPLE_COUNT_1_BIT};
        ut_layer_object_add(&device->objects, UT_LAYER_SWAPCHAIN, (uint64_t)handles[i], &image,
                            sizeof(image));
    }
}

void ut_layer_swapchain_images_add(struct ut_layer_device *device, VkSwapchainKHR swapchain,
                                   uint32_t count, const VkImage *images)
{
    /* A program may ask again while other threads use the records. */
    for (uint32_t i = 0; i < count; i++) {
        if (!ut_layer_object_find(&device->objects, UT_LAYER_IMAGE, (uint64_t)images[i]))
            add_image(device, images[i], swapchain,
                      *find(device, UT_LAYER_SWAPCHAIN, (uint64_t)swapchain));
    }
}

static bool belongs_to(void *record, const void *swapchain)
{
    return ((struct image_record *)record)->swapchain == *(const VkSwapchainKHR *)swapchain;
}

void ut_layer_swapchain_remove(struct ut_layer_device *device, VkSwapchainKHR swapchain)
{
    struct ut_layer_objects *objects = &device->objects;
    const struct image_record *image;
    while (swapchain &&
           (image = ut_layer_object_search(objects, UT_LAYER_IMAGE, belongs_to, &swapchain)))
        ut_layer_object_remove(objects, UT_LAYER_IMAGE, (uint64_t)image->handle);
    ut_layer_object_remove(objects, UT_LAYER_SWAPCHAIN, (uint64_t)swapchain);
}
