#include "passes.h"

#include "base/keep_errno.h"
#include "chain.h"
#include "images.h"
#include "interpose/names.h"
#include "layer_tracepoints.h"
#include "statistics.h"

struct ut_layer_render_pass {
    struct ut_layer_pass arguments;
    uint32_t view_masks[]; /* one for each subpass */
};

struct framebuffer {
    uint32_t layers, view_count;
    VkImageView views[UT_LAYER_MAX_COLORS + 1];
};

static const struct ut_layer_pass no_attachments = {
    .subpasses = 1,
    .load_op = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
    .store_op = VK_ATTACHMENT_STORE_OP_DONT_CARE,
};

static void add_attachment(struct ut_layer_pass *pass, bool is_color, VkFormat format,
                           uint32_t samples, VkAttachmentLoadOp load, VkAttachmentStoreOp store)
{
    struct ut_layer_formats *colors = &pass->color_formats;
    if (!colors->count) {
        pass->load_op = load;
        pass->store_op = store;
    }
    pass->samples = UT_MAX(pass->samples, samples);
    if (!is_color)
        pass->depth_format = format;
    else if (colors->count < UT_LAYER_MAX_COLORS)
        colors->formats[colors->count++] = format;
}

/* Both versions of the create info share the names of their members. */
#define DESCRIBE_FIRST_SUBPASS(pass, info)                                            \
    for (uint32_t i = 0; i <= (info)->pSubpasses->colorAttachmentCount; i++) {        \
        const bool is_color = i < (info)->pSubpasses->colorAttachmentCount;           \
        __auto_type use = is_color ? &(info)->pSubpasses->pColorAttachments[i]        \
                                   : (info)->pSubpasses->pDepthStencilAttachment;     \
        if (use && use->attachment != VK_ATTACHMENT_UNUSED) {                         \
            __auto_type each = &(info)->pAttachments[use->attachment];                \
            add_attachment(pass, is_color, each->format, each->samples, each->loadOp, \
                           each->storeOp);                                            \
        }                                                                             \
    }

/* `view_masks` is NULL without multiview, and its items lie `stride` bytes apart. */
static void remember(struct ut_layer_device *device, VkRenderPass handle,
                     const struct ut_layer_pass *arguments, const void *view_masks, size_t stride)
{
    UT_KEEP_ERRNO;
    const size_t size =
        sizeof(struct ut_layer_render_pass) + arguments->subpasses * sizeof(uint32_t);
    struct ut_layer_render_pass *pass = calloc(1, size);
    if (!pass) {
        ut_interpose_out_of_memory();
        return;
    }
    for (uint32_t i = 0; view_masks && i < arguments->subpasses; i++)
        memcpy(&pass->view_masks[i], (const char *)view_masks + i * stride, sizeof(uint32_t));
    pass->arguments = *arguments;
    pass->arguments.view_mask = pass->view_masks[0];
    ut_objects_add(&device->tables[UT_LAYER_RENDER_PASS], (uint64_t)handle, pass, size);
    free(pass);
}

void ut_layer_render_pass_add(struct ut_layer_device *device, VkRenderPass handle,
                              const VkRenderPassCreateInfo *info)
{
    const VkRenderPassMultiviewCreateInfo *multiview =
        ut_vk_find_struct(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    struct ut_layer_pass arguments = no_attachments;
    arguments.subpasses = info->subpassCount;
    DESCRIBE_FIRST_SUBPASS(&arguments, info)
    remember(device, handle, &arguments,
             multiview && multiview->subpassCount ? multiview->pViewMasks : NULL, sizeof(uint32_t));
}

void ut_layer_render_pass_add2(struct ut_layer_device *device, VkRenderPass handle,
                               const VkRenderPassCreateInfo2 *info)
{
    struct ut_layer_pass arguments = no_attachments;
    arguments.subpasses = info->subpassCount;
    DESCRIBE_FIRST_SUBPASS(&arguments, info)
    remember(device, handle, &arguments, &info->pSubpasses->viewMask, sizeof(*info->pSubpasses));
}

void ut_layer_framebuffer_add(struct ut_layer_device *device, VkFramebuffer handle,
                              const VkFramebufferCreateInfo *info)
{
    struct framebuffer framebuffer = {.layers = info->layers};
    if (!(info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT))
        framebuffer.view_count = UT_MIN(info->attachmentCount, UT_COUNT(framebuffer.views));
    for (uint32_t i = 0; i < framebuffer.view_count; i++)
        framebuffer.views[i] = info->pAttachments[i];
    ut_objects_add(&device->tables[UT_LAYER_FRAMEBUFFER], (uint64_t)handle, &framebuffer,
                   sizeof(framebuffer));
}

/* The views' or images' names come first, and the framebuffer's stands in if they have none. */
static void name_attachments(struct ut_layer_commands *commands, const VkRenderPassBeginInfo *info,
                             const struct framebuffer *framebuffer)
{
    const VkRenderPassAttachmentBeginInfo *imageless =
        ut_vk_find_struct(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
    struct ut_bytes *names = &commands->attachment_names;
    ut_bytes_clear(names);
    for (uint32_t i = 0; framebuffer && i < framebuffer->view_count; i++)
        ut_layer_view_add_name(commands->device, framebuffer->views[i], names);
    for (uint32_t i = 0; imageless && i < imageless->attachmentCount; i++)
        ut_layer_view_add_name(commands->device, imageless->pAttachments[i], names);
    if (!names->size)
        ut_names_add_to_list(&commands->device->tables[UT_LAYER_FRAMEBUFFER_NAME],
                             (uint64_t)info->framebuffer, "+", names);
}

static void start_range(struct ut_layer_commands *commands, struct ut_layer_pass *pass,
                        VkExtent2D area, uint32_t layers)
{
    pass->width = area.width;
    pass->height = area.height;
    pass->layers = pass->view_mask ? (uint32_t)__builtin_popcount(pass->view_mask) : layers;
    pass->attachments = ut_name_list_text(&commands->attachment_names);
    trace_start_render_pass(commands->trace, commands->handle, pass);
}

static void select_render_pass(struct ut_layer_commands *commands, VkRenderPass handle,
                               uint32_t subpass)
{
    commands->render_pass =
        ut_objects_find(&commands->device->tables[UT_LAYER_RENDER_PASS], (uint64_t)handle);
    commands->subpass = subpass;
}

void ut_layer_render_pass_starts(struct ut_layer_commands *commands,
                                 const VkRenderPassBeginInfo *info)
{
    ut_layer_before_action(commands);
    select_render_pass(commands, info->renderPass, 0);
    commands->is_in_pass = true;
    ut_layer_restart_draw_count(commands);
    if (!trace_start_render_pass_is_on(commands->trace))
        return;

    const struct framebuffer *framebuffer = ut_objects_find(
        &commands->device->tables[UT_LAYER_FRAMEBUFFER], (uint64_t)info->framebuffer);
    struct ut_layer_pass pass =
        commands->render_pass ? commands->render_pass->arguments : no_attachments;
    name_attachments(commands, info, framebuffer);
    start_range(commands, &pass, info->renderArea.extent, framebuffer ? framebuffer->layers : 0);
}

void ut_layer_subpass_enter(struct ut_layer_commands *commands, VkSubpassContents contents)
{
    /* With an unknown view mask, a timestamp would take an unknown number of queries. */
    const struct ut_layer_render_pass *known = commands->render_pass;
    const bool closed = !known || contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS;
    const struct u_trace_vk_pass pass = {
        .view_mask = known ? known->view_masks[commands->subpass] : 0,
        .flags = closed ? VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT : 0,
    };
    u_trace_vk_enter_pass(commands->trace, &pass);
}

void ut_layer_render_pass_continue(struct ut_layer_commands *commands,
                                   const VkCommandBufferInheritanceInfo *inherited)
{
    if (!inherited->renderPass)
        return;
    select_render_pass(commands, inherited->renderPass, inherited->subpass);
    ut_layer_subpass_enter(commands, VK_SUBPASS_CONTENTS_INLINE);
}

static bool add_view(struct ut_layer_pass *pass, bool is_color, struct ut_layer_commands *commands,
                     const VkRenderingAttachmentInfo *attachment)
{
    if (!attachment || !attachment->imageView)
        return false;
    ut_layer_view_add_name(commands->device, attachment->imageView, &commands->attachment_names);
    const struct ut_layer_image *view = ut_layer_view_find(commands->device, attachment->imageView);
    add_attachment(pass, is_color, view->format, view->samples, attachment->loadOp,
                   attachment->storeOp);
    return true;
}

void ut_layer_rendering_starts(struct ut_layer_commands *commands, const VkRenderingInfo *info)
{
    if (!(info->flags & VK_RENDERING_RESUMING_BIT))
        ut_layer_before_action(commands);
    commands->is_in_pass = true;
    ut_layer_restart_draw_count(commands);
    if (!trace_start_render_pass_is_on(commands->trace))
        return;

    struct ut_layer_pass pass = no_attachments;
    pass.view_mask = info->viewMask;
    pass.flags = info->flags;
    ut_bytes_clear(&commands->attachment_names);
    for (uint32_t i = 0; i < info->colorAttachmentCount; i++)
        add_view(&pass, true, commands, &info->pColorAttachments[i]);
    if (!add_view(&pass, false, commands, info->pDepthAttachment))
        add_view(&pass, false, commands, info->pStencilAttachment);
    start_range(commands, &pass, info->renderArea.extent, info->layerCount);
}

void ut_layer_rendering_enter(struct ut_layer_commands *commands, const VkRenderingInfo *info)
{
    struct u_trace_vk_pass pass = {.view_mask = info->viewMask, .flags = info->flags};
    if (pass.flags & VK_RENDERING_CONTENTS_INLINE_BIT_EXT)
        pass.flags &= ~VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT;
    u_trace_vk_enter_pass(commands->trace, &pass);
}

void ut_layer_pass_ended(struct ut_layer_commands *commands)
{
    commands->render_pass = NULL;
    commands->is_in_pass = false;
    u_trace_vk_leave_pass(commands->trace);
    commands->misses_work |= !trace_start_render_pass_is_on(commands->trace);
    ut_layer_attach_statistics(commands, 1u << UT_FRAGMENT_INVOCATIONS);
    trace_end_render_pass(commands->trace, commands->handle, &commands->programs, commands->draws);
}
