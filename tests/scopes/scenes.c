/* Uses the one-line GPU scopes: `scenes NAME`. It prints how many arguments were evaluated. */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <utrace/vulkan.h>

#include "../../examples/common/vkx.h"

static struct vkx vk;
static struct vkx_buffer buffer;
static unsigned evaluated;

static unsigned counted(unsigned value)
{
    evaluated++;
    return value;
}

static VkCommandBuffer begin(void)
{
    VkCommandBuffer commands = vkx_allocate_commands(&vk, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    vkx_begin_commands(commands, 0);
    return commands;
}

static void finish(VkCommandBuffer commands)
{
    VKX_CHECK(vkEndCommandBuffer(commands));
    vkx_submit_and_wait(&vk, commands);
}

/* The size tells the fills apart. */
static void fill(VkCommandBuffer commands, unsigned size)
{
    vkCmdFillBuffer(commands, buffer.handle, 0, size, 0);
    vkx_barrier(commands);
}

static void nested(void)
{
    VkCommandBuffer commands = begin();
    {
        U_TRACE_VK_SCOPE(commands, "shadows 100%%");
        for (unsigned i = 1; i <= 2; i++) {
            char light[8] = "sun";
            U_TRACE_VK_SCOPE(commands, "cascade %u of %s", counted(i), light);
            memset(light, 'x', sizeof(light));
            fill(commands, 4 * i);
        }
    }
    fill(commands, 12);
    finish(commands);
    vkx_submit_and_wait(&vk, commands);
}

static void typed(void)
{
    VkCommandBuffer commands = begin();
    const char *const names[] = {"first", "50%s", ""};
    for (unsigned i = 0; i < 3; i++) {
        U_TRACE_VK_SCOPE_WITH(commands,
                              (U_TRACE_BYTES("size", counted(i / 2 * 8)), U_TRACE_INT("bias", -1),
                               U_TRACE_REAL("scale", 0.5), U_TRACE_BOOL("hdr", true),
                               U_TRACE_TEXT("heap", "vram"), U_TRACE_ROLE(TRANSFER)),
                              "upload");
        U_TRACE_VK_SCOPE(commands, names[i]);
        fill(commands, 4);
    }
    {
        U_TRACE_VK_SCOPE(commands, "unusual %Lg", 1.5L);
    }
    finish(commands);
}

static void *end_elsewhere(void *commands)
{
    U_TRACE_SCOPE("other thread");
    U_TRACE_VK_END((VkCommandBuffer)commands);
    return NULL;
}

static void pairs(void)
{
    VkCommandBuffer a = begin(), b = begin();
    U_TRACE_VK_END(a);
    U_TRACE_VK_BEGIN(a, "a %u", counted(1));
    U_TRACE_VK_BEGIN_WITH(b, (U_TRACE_UINT("index", counted(2))), "b");
    fill(a, 4);
    fill(b, 8);
    U_TRACE_VK_END(a);
    pthread_t thread;
    pthread_create(&thread, NULL, end_elsewhere, b);
    pthread_join(thread, NULL);
    fill(a, 12);
    fill(b, 16);
    finish(a);
    finish(b);
}

/* Each block outlasts the recording in which it began. */
static void outlasting(void)
{
    VkCommandBuffer commands = begin();
    {
        U_TRACE_VK_SCOPE(commands, "ended");
        fill(commands, 4);
        finish(commands);
        vkx_begin_commands(commands, 0);
        U_TRACE_VK_BEGIN(commands, "next recording");
    }
    fill(commands, 8);
    U_TRACE_VK_END(commands);
    finish(commands);

    vkx_begin_commands(commands, 0);
    {
        U_TRACE_VK_SCOPE(commands, "reset");
        VKX_CHECK(vkResetCommandBuffer(commands, 0));
    }
    vkx_begin_commands(commands, 0);
    U_TRACE_VK_SCOPE(commands, "freed");
    fill(commands, 12);
    finish(commands);
    vkFreeCommandBuffers(vk.device, vk.command_pool, 1, &commands);
}

static void mistakes(void)
{
    VkCommandBuffer commands = vkx_allocate_commands(&vk, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    U_TRACE_VK_SCOPE(commands, "too early");
    U_TRACE_VK_SCOPE(VK_NULL_HANDLE, "no command buffer");
    vkx_begin_commands(commands, 0);
    U_TRACE_VK_BEGIN(commands, "never ended");
    for (int i = 0; i < 40; i++)
        U_TRACE_VK_BEGIN(commands, "deep");
    for (int i = 0; i < 40; i++)
        U_TRACE_VK_END(commands);
    fill(commands, 4);
    finish(commands);
}

static jmp_buf escape;

static __attribute__((noinline)) void jump_out(VkCommandBuffer commands)
{
    U_TRACE_VK_SCOPE(commands, "skipped");
    fill(commands, 4);
    longjmp(escape, 1);
}

static void jumped(void)
{
    VkCommandBuffer commands = begin();
    {
        U_TRACE_VK_SCOPE(commands, "outer");
        if (!setjmp(escape))
            jump_out(commands);
        U_TRACE_VK_SCOPE(commands, "recovery");
        fill(commands, 8);
    }
    fill(commands, 12);
    finish(commands);
}

static void overlapping(void)
{
    VkCommandBuffer commands = begin();
    U_TRACE_VK_BEGIN(commands, "outer");
    {
        U_TRACE_VK_SCOPE(commands, "block");
        U_TRACE_VK_BEGIN(commands, "outlasts the block");
        fill(commands, 4);
    }
    U_TRACE_VK_END(commands);
    fill(commands, 8);
    {
        U_TRACE_VK_SCOPE(commands, "outlasts outer");
        U_TRACE_VK_END(commands);
        fill(commands, 12);
    }
    finish(commands);
}

static void in_a_pass(void)
{
    struct vkx_target target = vkx_create_target(
        &vk, (struct vkx_image_info){.format = VK_FORMAT_R8G8B8A8_UNORM, .size = {16, 16}},
        VK_IMAGE_LAYOUT_GENERAL);
    VkCommandBuffer secondary = vkx_allocate_commands(&vk, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    const VkCommandBufferInheritanceInfo inherited = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
        .renderPass = target.render_pass};
    VKX_CHECK(vkBeginCommandBuffer(
        secondary,
        &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL,
                                    VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, &inherited}));
    U_TRACE_VK_SCOPE(secondary, "in the secondary");
    VKX_CHECK(vkEndCommandBuffer(secondary));

    VkCommandBuffer commands = begin();
    U_TRACE_VK_SCOPE(commands, "around the pass");
    vkx_begin_pass(commands, &target, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    {
        /* Vulkan allows no timestamp here. */
        U_TRACE_VK_SCOPE(commands, "in the pass");
        vkCmdExecuteCommands(commands, 1, &secondary);
    }
    vkCmdEndRenderPass(commands);
    finish(commands);
    vkx_destroy_target(&vk, &target);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"nested", nested},       {"typed", typed},
                  {"pairs", pairs},         {"outlasting", outlasting},
                  {"mistakes", mistakes},   {"jumped", jumped},
                  {"in_a_pass", in_a_pass}, {"overlapping", overlapping}};
    vkx_create_instance(&vk, VK_API_VERSION_1_1, NULL);
    vkx_create_device(&vk, NULL, NULL);
    buffer = vkx_create_buffer(&vk, 64, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    for (size_t i = 0; argc == 2 && i < sizeof(scenes) / sizeof(scenes[0]); i++) {
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    }
    vkx_destroy_buffer(&vk, &buffer);
    vkx_destroy(&vk);
    printf("%u evaluated\n", evaluated);
    return 0;
}
