/* What U_TRACE_VK_SCOPE costs the recording thread. On, it is compared with what it replaces: a
 * name from snprintf() in a debug label, which the layer also times. VK_ADD_LAYER_PATH must lead to
 * the layer. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <utrace/capture.h>
#include <utrace/vulkan.h>

#include "harness.h"
#include "vkx.h"

#define TRACE "vk_scope.pftrace"

enum {
    SCOPES_IN_A_RECORDING = 1000
};

static struct vkx vk;
static VkCommandBuffer commands;
static PFN_vkCmdBeginDebugUtilsLabelEXT begin_label;
static PFN_vkCmdEndDebugUtilsLabelEXT end_label;

static void run_scopes(void *data, long iterations)
{
    (void)data;
    for (long i = 0; i < iterations; i++) {
        U_TRACE_VK_SCOPE(commands, "shadow cascade %u", (unsigned)i & 3);
        __asm__ volatile("");
    }
}

static void run_labels(void *data, long iterations)
{
    (void)data;
    for (long i = 0; i < iterations; i++) {
        char name[32];
        (void)snprintf(name, sizeof(name), "shadow cascade %u", (unsigned)i & 3);
        begin_label(commands,
                    &(VkDebugUtilsLabelEXT){.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                            .pLabelName = name});
        end_label(commands);
    }
}

static void submit(void *data)
{
    (void)data;
    VKX_CHECK(vkEndCommandBuffer(commands));
    vkx_submit_and_wait(&vk, commands);
    u_trace_capture_flush();
    vkx_begin_commands(commands, 0);
}

static void open_device(void)
{
    vkx_create_instance(&vk, VK_API_VERSION_1_1, NULL);
    vkx_create_device(&vk, NULL, NULL);
    commands = vkx_allocate_commands(&vk, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    vkx_begin_commands(commands, 0);
}

static void measure_off(const void *unused)
{
    (void)unused;
    open_device();
    bench_row_at_most("`U_TRACE_VK_SCOPE`, off",
                      bench_time((struct bench_work){run_scopes, NULL, NULL}, 2000000), "ns", 1);
    vkx_destroy(&vk);
}

static void measure_on(void)
{
    setenv("VK_INSTANCE_LAYERS", "VK_LAYER_UTRACE_gpu", true);
    setenv("UTRACE_PFTRACE", TRACE, true);
    setenv("LP_NUM_THREADS", "0", true); /* lavapipe would wake its threads for every timestamp */
    open_device();
    begin_label = VKX_INSTANCE_PROC(&vk, vkCmdBeginDebugUtilsLabelEXT);
    end_label = VKX_INSTANCE_PROC(&vk, vkCmdEndDebugUtilsLabelEXT);
    if (!vkGetDeviceProcAddr(vk.device, "vkSetSubmissionIdUTRACE")) {
        (void)fputs("vk_scope: the layer is not loaded; is VK_ADD_LAYER_PATH set?\n", stderr);
        exit(EXIT_FAILURE);
    }
    const struct bench_result result =
        bench_compare((struct bench_work){run_scopes, submit, NULL},
                      (struct bench_work){run_labels, submit, NULL}, SCOPES_IN_A_RECORDING);
    bench_row("`U_TRACE_VK_SCOPE`, against `snprintf` and a timed debug label", result.ours,
              result.baseline, "ns", BENCH_NO_BUDGET);
    vkx_destroy(&vk);
    unlink(TRACE);
}

/* The library reads its settings once, so each row has a process of its own. */
int main(void)
{
    unsetenv("VK_INSTANCE_LAYERS");
    bench_in_child(measure_off, NULL);
    measure_on();
    return EXIT_SUCCESS;
}
