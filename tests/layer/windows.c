/* Presents to headless windows as a script says, one word for each step:
 *
 *     +A     opens window A
 *     -A     closes it
 *     A      blits to it and presents
 *     A!     the same, and changes the window's present mode to MAILBOX
 *     wait   waits for a present to A, with each of the two commands, on another thread
 *     again  destroys the device and makes another
 *     mark   calls U_TRACE_FRAME()
 *
 * Each blit has a label that counts the presents before it. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include <utrace/cpu.h>

#include "../../examples/vulkan_demo/display.h"

#define SIZE ((VkExtent2D){16, 8})

struct program {
    struct vkx vk;
    struct display windows['Z' - 'A' + 1];
    struct vkx_image picture;
    VkCommandBuffer commands;
    unsigned presents;
};

static void open_device(struct program *program)
{
    struct vkx *vk = &program->vk;
    vkx_create_instance(vk, VK_API_VERSION_1_1,
                        (const char *[]){"VK_KHR_surface", "VK_EXT_headless_surface", NULL});
    vkx_create_device(vk, NULL, (const char *[]){"VK_KHR_swapchain", NULL});
    program->picture =
        vkx_create_image(vk, (struct vkx_image_info){VK_FORMAT_R8G8B8A8_UNORM, SIZE,
                                                     .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT});
    program->commands = vkx_allocate_commands(vk, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
}

static void close_device(struct program *program)
{
    for (size_t i = 0; i <= 'Z' - 'A'; i++) {
        display_finish(&program->windows[i]);
        program->windows[i] = (struct display){0};
    }
    vkx_destroy_image(&program->vk, &program->picture);
    vkx_destroy(&program->vk);
}

static void present(struct program *program, struct display *window)
{
    char label[32];
    snprintf(label, sizeof(label), "present %u", program->presents++);
    VkCommandBuffer commands = program->commands;
    vkx_begin_commands(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    vkx_begin_label(&program->vk, commands, label);
    vkx_transition(commands, program->picture.handle, VK_IMAGE_LAYOUT_UNDEFINED,
                   VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    display_record(window, commands, &program->picture);
    vkx_end_label(&program->vk, commands);
    VKX_CHECK(vkEndCommandBuffer(commands));
    vkx_submit_and_wait(&program->vk, commands);
    display_present(window);
}

static void present_to_mailbox(struct program *program, struct display *window)
{
    const VkSwapchainPresentModeInfoEXT mode = {VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODE_INFO_EXT,
                                                NULL, 1,
                                                &(VkPresentModeKHR){VK_PRESENT_MODE_MAILBOX_KHR}};
    window->present_next = &mode;
    present(program, window);
    window->present_next = NULL;
}

/* Only the model of a GPU has these commands, and it ignores which present is meant. */
static void *wait_for_presents(void *argument)
{
    const struct display *window = argument;
    VkDevice device = window->vk->device;
    VkResult (*const successor)(VkDevice, VkSwapchainKHR, const void *) =
        (__typeof__(successor))vkGetDeviceProcAddr(device, "vkWaitForPresent2KHR");
    VKX_CHECK(VKX_DEVICE_PROC(window->vk, vkWaitForPresentKHR)(device, window->swapchain, 1, 0));
    VKX_CHECK(successor(device, window->swapchain, NULL));
    return NULL;
}

int main(int argc, char **argv)
{
    static struct program program;
    open_device(&program);
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        if (strcmp(word, "again") == 0) {
            close_device(&program);
            open_device(&program);
        } else if (strcmp(word, "mark") == 0) {
            U_TRACE_FRAME();
        } else if (strcmp(word, "wait") == 0) {
            pthread_t waiter;
            if (pthread_create(&waiter, NULL, wait_for_presents, &program.windows[0]) != 0)
                return 1;
            pthread_join(waiter, NULL);
        } else if (word[1] == '!') {
            present_to_mailbox(&program, &program.windows[*word - 'A']);
        } else if (*word == '+') {
            display_open(&program.windows[word[1] - 'A'], &program.vk, SIZE);
        } else if (*word == '-') {
            display_finish(&program.windows[word[1] - 'A']);
            program.windows[word[1] - 'A'] = (struct display){0};
        } else {
            present(&program, &program.windows[*word - 'A']);
        }
    }
    close_device(&program);
    return 0;
}
