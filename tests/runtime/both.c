/* A Vulkan program with ids of its own, which runs beside the layer. It uses only what release 0.1
 * had. `both FRAMES [leave]`: with `leave`, main() ends in pthread_exit(). */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <utrace/cpu.h>
#include <utrace/gpu.h>

#include "../../examples/common/vkx.h"

int main(int argc, char **argv)
{
    U_TRACE_INSTANT("start");
    struct vkx vk;
    vkx_create_instance(&vk, VK_API_VERSION_1_1, NULL);
    vkx_create_device(&vk, NULL, NULL);
    struct vkx_buffer buffer = vkx_create_buffer(&vk, 256, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    VkCommandBuffer commands = vkx_allocate_commands(&vk, VK_COMMAND_BUFFER_LEVEL_PRIMARY);

    for (long frame = strtol(argv[1], NULL, 10); frame > 0; frame--) {
        U_TRACE_SCOPE_SUBMIT("own submit", u_trace_next_submission_id());
        vkx_begin_commands(commands, 0);
        vkCmdFillBuffer(commands, buffer.handle, 0, 256, 7);
        VKX_CHECK(vkEndCommandBuffer(commands));
        vkx_submit_and_wait(&vk, commands);
    }

    vkx_destroy_buffer(&vk, &buffer);
    vkx_destroy(&vk);
    puts("finished");
    if (argc > 2)
        pthread_exit(NULL);
    return 0;
}
