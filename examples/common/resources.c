#include "vkx.h"

#include <string.h>

static VkDeviceMemory allocate(const struct vkx *vk, VkMemoryRequirements requirements,
                               VkMemoryPropertyFlags properties, const void *next)
{
    VkPhysicalDeviceMemoryProperties available;
    vkGetPhysicalDeviceMemoryProperties(vk->physical_device, &available);
    uint32_t type = 0;
    while (type < available.memoryTypeCount &&
           !((requirements.memoryTypeBits >> type & 1) &&
             (available.memoryTypes[type].propertyFlags & properties) == properties))
        type++;
    vkx_check(type < available.memoryTypeCount ? VK_SUCCESS : VK_ERROR_FEATURE_NOT_PRESENT,
              "a suitable memory type");

    VkMemoryAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .pNext = next,
        .allocationSize = requirements.size,
        .memoryTypeIndex = type,
    };
    VkDeviceMemory memory;
    VKX_CHECK(vkAllocateMemory(vk->device, &info, NULL, &memory));
    return memory;
}

struct vkx_buffer vkx_create_buffer(const struct vkx *vk, VkDeviceSize size,
                                    VkBufferUsageFlags usage)
{
    struct vkx_buffer buffer;
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size,
        .usage = usage,
    };
    VKX_CHECK(vkCreateBuffer(vk->device, &info, NULL, &buffer.handle));

    VkMemoryRequirements requirements;
    vkGetBufferMemoryRequirements(vk->device, buffer.handle, &requirements);
    VkMemoryAllocateFlagsInfo addressable = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT,
    };
    buffer.memory =
        allocate(vk, requirements,
                 VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                 usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT ? &addressable : NULL);
    VKX_CHECK(vkBindBufferMemory(vk->device, buffer.handle, buffer.memory, 0));
    VKX_CHECK(vkMapMemory(vk->device, buffer.memory, 0, VK_WHOLE_SIZE, 0, &buffer.data));
    memset(buffer.data, 0, size);
    return buffer;
}

void vkx_destroy_buffer(const struct vkx *vk, struct vkx_buffer *buffer)
{
    vkDestroyBuffer(vk->device, buffer->handle, NULL);
    vkFreeMemory(vk->device, buffer->memory, NULL);
}

static VkImageView create_view(const struct vkx *vk, const struct vkx_image *image)
{
    bool is_depth = image->info.usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    VkImageViewCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = image->handle,
        .viewType = image->info.layers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D,
        .format = image->info.format,
        .subresourceRange.aspectMask =
            is_depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT,
        .subresourceRange.levelCount = 1,
        .subresourceRange.layerCount = image->info.layers,
    };
    VkImageView view;
    VKX_CHECK(vkCreateImageView(vk->device, &info, NULL, &view));
    return view;
}

struct vkx_image vkx_create_image(const struct vkx *vk, struct vkx_image_info info)
{
    info.layers = info.layers ? info.layers : 1;
    info.samples = info.samples ? info.samples : VK_SAMPLE_COUNT_1_BIT;
    struct vkx_image image = {.info = info};
    VkImageCreateInfo create = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = info.format,
        .extent = {info.size.width, info.size.height, 1},
        .mipLevels = 1,
        .arrayLayers = info.layers,
        .samples = info.samples,
        .usage = info.usage,
    };
    VKX_CHECK(vkCreateImage(vk->device, &create, NULL, &image.handle));

    VkMemoryRequirements requirements;
    vkGetImageMemoryRequirements(vk->device, image.handle, &requirements);
    image.memory = allocate(vk, requirements, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, NULL);
    VKX_CHECK(vkBindImageMemory(vk->device, image.handle, image.memory, 0));
    if (info.usage & ~(VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT))
        image.view = create_view(vk, &image);
    return image;
}

void vkx_destroy_image(const struct vkx *vk, struct vkx_image *image)
{
    vkDestroyImageView(vk->device, image->view, NULL);
    vkDestroyImage(vk->device, image->handle, NULL);
    vkFreeMemory(vk->device, image->memory, NULL);
}

static VkRenderPass create_render_pass(const struct vkx *vk, const struct vkx_image_info *image,
                                       VkImageLayout final_layout)
{
    VkAttachmentDescription attachment = {
        .format = image->format,
        .samples = image->samples,
        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
        .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
        .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
        .stencilStoreOp = VK_ATTACHMENT_STORE_OP_DONT_CARE,
        .finalLayout = final_layout,
    };
    VkSubpassDescription subpass = {
        .colorAttachmentCount = 1,
        .pColorAttachments = &(VkAttachmentReference){0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL},
    };
    const VkPipelineStageFlags outside = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkPipelineStageFlags inside = VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT;
    const VkAccessFlags any = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    VkSubpassDependency dependencies[] = {
        {VK_SUBPASS_EXTERNAL, 0, outside, inside, VK_ACCESS_MEMORY_WRITE_BIT, any, 0},
        {0, VK_SUBPASS_EXTERNAL, inside, outside, VK_ACCESS_MEMORY_WRITE_BIT, any, 0},
    };
    VkRenderPassCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
        .attachmentCount = 1,
        .pAttachments = &attachment,
        .subpassCount = 1,
        .pSubpasses = &subpass,
        .dependencyCount = 2,
        .pDependencies = dependencies,
    };
    VkRenderPass render_pass;
    VKX_CHECK(vkCreateRenderPass(vk->device, &info, NULL, &render_pass));
    return render_pass;
}

struct vkx_target vkx_create_target(const struct vkx *vk, struct vkx_image_info info,
                                    VkImageLayout final_layout)
{
    info.usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    struct vkx_target target = {.image = vkx_create_image(vk, info)};
    target.render_pass = create_render_pass(vk, &target.image.info, final_layout);
    VkFramebufferCreateInfo framebuffer = {
        .sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
        .renderPass = target.render_pass,
        .attachmentCount = 1,
        .pAttachments = &target.image.view,
        .width = info.size.width,
        .height = info.size.height,
        .layers = 1,
    };
    VKX_CHECK(vkCreateFramebuffer(vk->device, &framebuffer, NULL, &target.framebuffer));
    return target;
}

void vkx_destroy_target(const struct vkx *vk, struct vkx_target *target)
{
    vkDestroyFramebuffer(vk->device, target->framebuffer, NULL);
    vkDestroyRenderPass(vk->device, target->render_pass, NULL);
    vkx_destroy_image(vk, &target->image);
}
