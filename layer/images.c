#include "images.h"

#include "interpose/names.h"

/* The record of an image, or of a view of it. */
struct image_record {
    struct ut_layer_image image;
    VkImage handle;           /* of the image */
    VkSwapchainKHR swapchain; /* null for the program's own images */
};

static const struct ut_layer_image *find(struct ut_layer_device *device, enum ut_layer_table table,
                                         uint64_t handle)
{
    static const struct ut_layer_image unknown;
    const struct ut_layer_image *image = ut_objects_find(&device->tables[table], handle);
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
    ut_objects_add(&device->tables[UT_LAYER_IMAGE], (uint64_t)handle, &record, sizeof(record));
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
    struct image_record view = {*ut_layer_image_find(device, info->image), .handle = info->image};
    view.image.format = info->format;
    ut_objects_add(&device->tables[UT_LAYER_VIEW], (uint64_t)handle, &view, sizeof(view));
}

void ut_layer_view_add_name(struct ut_layer_device *device, VkImageView handle,
                            struct ut_bytes *list)
{
    struct ut_objects *tables = device->tables;
    if (ut_names_add_to_list(&tables[UT_LAYER_VIEW_NAME], (uint64_t)handle, "+", list))
        return;
    if (ut_objects_is_unused(&tables[UT_LAYER_IMAGE_NAME]))
        return;
    const struct image_record *view = ut_objects_find(&tables[UT_LAYER_VIEW], (uint64_t)handle);
    if (view)
        ut_names_add_to_list(&tables[UT_LAYER_IMAGE_NAME], (uint64_t)view->handle, "+", list);
}

uint32_t ut_layer_layers(struct ut_layer_device *device, VkImage image,
                         const VkImageSubresourceLayers *subresource)
{
    if (subresource->layerCount != VK_REMAINING_ARRAY_LAYERS)
        return subresource->layerCount;
    const uint32_t layers = ut_layer_image_find(device, image)->layers;
    return layers - UT_MIN(layers, subresource->baseArrayLayer);
}

void ut_layer_swapchain_image_add(struct ut_layer_device *device, VkImage handle,
                                  VkSwapchainKHR swapchain, struct ut_layer_image image)
{
    /* A program may ask for the images again while other threads use the records. */
    if (!ut_objects_find(&device->tables[UT_LAYER_IMAGE], (uint64_t)handle))
        add_image(device, handle, swapchain, image);
}

static bool belongs_to(void *record, const void *swapchain)
{
    return ((struct image_record *)record)->swapchain == *(const VkSwapchainKHR *)swapchain;
}

void ut_layer_swapchain_images_remove(struct ut_layer_device *device, VkSwapchainKHR swapchain)
{
    struct ut_objects *images = &device->tables[UT_LAYER_IMAGE];
    const struct image_record *image;
    while (swapchain && (image = ut_objects_search(images, belongs_to, &swapchain))) {
        ut_objects_remove(&device->tables[UT_LAYER_IMAGE_NAME], (uint64_t)image->handle);
        ut_objects_remove(images, (uint64_t)image->handle);
    }
}
