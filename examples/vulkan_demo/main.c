/* A small renderer to trace. One U_TRACE_VK_SCOPE in renderer.c names its passes on the GPU, and
 * its CPU side is marked with <utrace/cpu.h>. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utrace/cpu.h>

#include "display.h"
#include "renderer.h"

enum {
    MAX_EXTRA_PERCENT = 10000,
    EXIT_USAGE = 2,
};

static const char usage[] =
    "Usage: vulkan-demo [--frames N] [--slow PASS [--percent P]]\n"
    "Renders without a window, and prints a checksum of the pixels of all frames.\n"
    "\n"
    "  --frames N   how many frames to render; 60 by default\n"
    "  --slow PASS  give one pass more work, with the same result:\n"
    "               particles, shadows, scene or post-processing\n"
    "  --percent P  how much more; 300 by default, which is four times the work\n";

struct options {
    long frame_count, extra_percent;
    enum pass slow_pass; /* PASS_COUNT for none */
};

static bool parse_count(const char *text, long *count)
{
    char *end;
    *count = strtol(text, &end, 10);
    return *end == '\0' && *count > 0;
}

static bool parse_pass(const char *text, enum pass *pass)
{
    for (*pass = 0; *pass < PASS_COUNT; ++*pass) {
        if (strcmp(text, pass_names[*pass]) == 0)
            return true;
    }
    return false;
}

static struct options parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"frames", required_argument, NULL, 'f'},
        {"slow", required_argument, NULL, 's'},
        {"percent", required_argument, NULL, 'p'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct options options = {.frame_count = 60, .extra_percent = 300, .slow_pass = PASS_COUNT};
    bool valid = true;
    for (int option; valid && (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (option == 'h') {
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        }
        valid = (option == 'f' && parse_count(optarg, &options.frame_count)) ||
                (option == 'p' && parse_count(optarg, &options.extra_percent)) ||
                (option == 's' && parse_pass(optarg, &options.slow_pass));
    }
    if (!valid || optind < argc || options.extra_percent > MAX_EXTRA_PERCENT) {
        fputs(usage, stderr);
        exit(EXIT_USAGE);
    }
    return options;
}

/* The swarm grows for a second, then starts again. */
static struct frame plan_frame(long number, const struct options *options)
{
    struct frame frame = {
        .time = (float)number / 60,
        .particle_count = MAX_PARTICLES / 2 + MAX_PARTICLES / 2 * (number % 60) / 60,
    };
    if (options->slow_pass != PASS_COUNT)
        frame.extra_percent[options->slow_pass] = (uint32_t)options->extra_percent;
    U_TRACE_COUNTER("particles", frame.particle_count);
    return frame;
}

static void record_commands(const struct renderer *renderer, struct display *display,
                            VkCommandBuffer commands, const struct frame *frame)
{
    U_TRACE_FUNC();
    vkx_begin_commands(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    renderer_record(renderer, commands, frame);
    display_record(display, commands, &renderer->output.image);
    VKX_CHECK(vkEndCommandBuffer(commands));
}

static void submit_and_wait(const struct vkx *vk, VkCommandBuffer commands)
{
    U_TRACE_FUNC();
    vkx_submit_and_wait(vk, commands);
}

static uint64_t checksum_pixels(uint64_t checksum, const uint32_t *pixels)
{
    U_TRACE_FUNC();
    for (size_t i = 0; i < FRAME_BYTES / sizeof(*pixels); i++)
        checksum = (checksum ^ pixels[i]) * UINT64_C(0x100000001b3);
    return checksum;
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    struct vkx vk;
    struct display display;
    struct renderer renderer;
    display_init(&display, &vk, (VkExtent2D){FRAME_WIDTH, FRAME_HEIGHT});
    renderer_init(&renderer, &vk);
    VkCommandBuffer commands = vkx_allocate_commands(&vk, VK_COMMAND_BUFFER_LEVEL_PRIMARY);

    uint64_t checksum = 0;
    for (long number = 0; number < options.frame_count; number++) {
        struct frame frame = plan_frame(number, &options);
        record_commands(&renderer, &display, commands, &frame);
        submit_and_wait(&vk, commands);
        checksum = checksum_pixels(checksum, renderer.pixels.data);
        display_present(&display);
        U_TRACE_FRAME();
    }

    VkPhysicalDeviceProperties device;
    vkGetPhysicalDeviceProperties(vk.physical_device, &device);
    printf("%ld frames on %s, checksum %016" PRIx64 "\n", options.frame_count, device.deviceName,
           checksum);
    display_finish(&display);
    renderer_finish(&renderer);
    vkx_destroy(&vk);
    return EXIT_SUCCESS;
}
