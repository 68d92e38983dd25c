/* Preloaded for Mesa's own u_trace, whose fini ends the output and frees memory before its thread
 * has printed the last batches. This holds vkDestroyDevice() back until that thread has no work. */
#include <dlfcn.h>
#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

/* The thread only sleeps when its queue is empty. */
static bool trace_thread_is_awake(void)
{
    glob_t threads;
    if (glob("/proc/self/task/*/stat", 0, NULL, &threads) != 0)
        return false;
    bool awake = false;
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char line[200];
        FILE *file = fopen(threads.gl_pathv[i], "r");
        if (file && fgets(line, sizeof(line), file) && strstr(line, "traceq"))
            awake |= !strstr(line, ") S ");
        if (file)
            fclose(file);
    }
    globfree(&threads);
    return awake;
}

void vkDestroyDevice(VkDevice device, const VkAllocationCallbacks *pAllocator)
{
    while (trace_thread_is_awake())
        usleep(1000);
    ((PFN_vkDestroyDevice)dlsym(RTLD_NEXT, "vkDestroyDevice"))(device, pAllocator);
}
