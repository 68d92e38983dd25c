/* The hard cases in seeded random combinations. Each draw and dispatch gets the next number as its
 * size, and "ran N" is printed for each time that one is submitted. */
#include <stdio.h>
#include <stdlib.h>

#include "stage.h"

#define ROUNDS 25
#define MAX_PRIMARIES 16
#define MAX_NUMBERS 1024
#define SUSPENDS VK_RENDERING_SUSPENDING_BIT
#define RESUMES VK_RENDERING_RESUMING_BIT

struct mix {
    struct stage *stage;
    VkPipeline multiview;
    struct vkx_buffer records; /* record N holds N, 1, 1, 0 */
    unsigned seed;
    uint32_t last_number;
    VkCommandBuffer primaries[MAX_PRIMARIES];
    uint32_t primary_count, open_labels;
    uint32_t inherited_labels; /* those that were open when the current primary began */
    bool closed_inherited;     /* lavapipe 22.3 would crash at another begin */
};

static uint32_t choose(struct mix *mix, uint32_t count)
{
    return (uint32_t)rand_r(&mix->seed) / 16 % count;
}

static VkCommandBuffer current(const struct mix *mix)
{
    return mix->primaries[mix->primary_count - 1];
}

static void maybe_label(struct mix *mix)
{
    const uint32_t choice = choose(mix, 4);
    if (choice == 0 && !mix->closed_inherited) {
        vkx_begin_label(&mix->stage->vk, current(mix), "label");
        mix->open_labels++;
    } else if (choice == 1 && mix->open_labels) {
        vkx_end_label(&mix->stage->vk, current(mix));
        mix->closed_inherited |= --mix->open_labels < mix->inherited_labels;
    }
}

static void next_primary(struct mix *mix)
{
    mix->primaries[mix->primary_count++] = begin_primary(mix->stage, 0);
    mix->inherited_labels = mix->open_labels;
    mix->closed_inherited = false;
}

/* Some of them stay without any action. */
static void maybe_next_primary(struct mix *mix)
{
    maybe_label(mix);
    while (mix->primary_count < MAX_PRIMARIES && choose(mix, 3) == 0) {
        end_commands(current(mix));
        next_primary(mix);
        maybe_label(mix);
    }
}

/* A dispatch where `pipeline` is null. */
static void add_work(struct mix *mix, VkCommandBuffer commands, VkPipeline pipeline)
{
    const uint32_t number = ++mix->last_number;
    const VkDeviceSize offset = number * sizeof(VkDrawIndirectCommand);
    const bool indirect = choose(mix, 2);
    vkCmdBindPipeline(commands,
                      pipeline ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE,
                      pipeline ? pipeline : mix->stage->compute);
    if (pipeline && indirect)
        vkCmdDrawIndirect(commands, mix->records.handle, offset, 1, 0);
    else if (pipeline)
        vkCmdDraw(commands, number, 1, 1, 0);
    else if (indirect)
        vkCmdDispatchIndirect(commands, mix->records.handle, offset);
    else
        vkCmdDispatch(commands, number, 1, 1);
}

static void execute(VkCommandBuffer commands, VkCommandBuffer secondary)
{
    end_commands(secondary);
    vkCmdExecuteCommands(commands, 1, &secondary);
}

static void add_piece(struct mix *mix, VkRenderingFlags flags, uint32_t view_mask)
{
    struct stage *stage = mix->stage;
    VkPipeline pipeline = view_mask ? mix->multiview : stage->in_rendering;
    const bool in_secondary = choose(mix, 4) == 0;
    /* Validation 1.4.341 rejects any draw that a pass executes from a secondary before it suspends.
     */
    const bool of_secondaries = !in_secondary && !(flags & SUSPENDS) && choose(mix, 3) == 0;
    VkCommandBuffer commands =
        in_secondary ? begin_secondary(stage, 0, VK_NULL_HANDLE, 0, 0) : current(mix);
    begin_rendering(stage, commands,
                    flags |
                        (of_secondaries ? VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT : 0),
                    view_mask);
    for (uint32_t draws = choose(mix, 3); draws; draws--) {
        if (of_secondaries) {
            VkCommandBuffer inner =
                begin_secondary(stage, VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT,
                                VK_NULL_HANDLE, flags, view_mask);
            add_work(mix, inner, pipeline);
            execute(commands, inner);
            continue;
        }
        if (!in_secondary)
            maybe_label(mix);
        add_work(mix, commands, pipeline);
    }
    vkCmdEndRendering(commands);
    if (in_secondary)
        execute(current(mix), commands);
}

static void add_step(struct mix *mix)
{
    const uint32_t pieces = choose(mix, 4);
    const uint32_t view_mask = choose(mix, 2) * 3;
    if (pieces == 0)
        add_work(mix, current(mix), VK_NULL_HANDLE);
    for (uint32_t i = 0; i < pieces; i++) {
        add_piece(mix, (i > 0 ? RESUMES : 0) | (i + 1 < pieces ? SUSPENDS : 0), view_mask);
        maybe_next_primary(mix);
    }
    vkx_barrier(current(mix));
    maybe_next_primary(mix);
}

static void play_round(struct mix *mix)
{
    mix->last_number = 0;
    mix->primary_count = 0;
    next_primary(mix);
    for (uint32_t steps = 1 + choose(mix, 4); steps; steps--)
        add_step(mix);
    for (; mix->open_labels; mix->open_labels--)
        vkx_end_label(&mix->stage->vk, current(mix));
    end_commands(current(mix));

    for (uint32_t submits = 1 + choose(mix, 2); submits; submits--) {
        submit(mix->stage, mix->primary_count, mix->primaries);
        for (uint32_t number = 1; number <= mix->last_number; number++)
            printf("ran %u\n", number);
    }
    VKX_CHECK(vkResetCommandPool(mix->stage->vk.device, mix->stage->vk.command_pool, 0));
}

void scene_mixed(struct stage *stage)
{
    const char *seed = getenv("SEED");
    struct mix mix = {
        .stage = stage,
        .multiview = create_graphics(stage, VK_NULL_HANDLE, 3),
        .records = vkx_create_buffer(&stage->vk, MAX_NUMBERS * sizeof(VkDrawIndirectCommand),
                                     VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT),
        .seed = seed ? (unsigned)strtoul(seed, NULL, 0) : 1,
    };
    for (uint32_t i = 0; i < MAX_NUMBERS; i++)
        ((VkDrawIndirectCommand *)mix.records.data)[i] = (VkDrawIndirectCommand){i, 1, 1, 0};
    finish(stage);
    for (int i = 0; i < ROUNDS; i++)
        play_round(&mix);
    vkDestroyPipeline(stage->vk.device, mix.multiview, NULL);
    vkx_destroy_buffer(&stage->vk, &mix.records);
}
