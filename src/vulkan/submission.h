/* One vkQueueSubmit or vkQueueSubmit2, in a form that is the same for both: the command buffers
 * that the program gave, and those that the driver will get. For the submitting thread only. */
#pragma once

#include "vulkan/commands.h"

#define UT_VK_OWN_COMMANDS UINT32_MAX

/* One command buffer. */
struct ut_vk_step {
    VkCommandBuffer handle;
    uint32_t source;                 /* its index in the program's batch, or UT_VK_OWN_COMMANDS */
    struct ut_vk_commands *commands; /* NULL where it is not attached */
};

/* One VkSubmitInfo, which Vulkan calls a batch. It is not a batch of events (struct ut_batch). */
struct ut_vk_batch {
    size_t first_input;
    uint32_t input_count, output_count;
    bool waits; /* on a semaphore */
};

/* Its arrays are kept from one submit to the next. Zeroed means empty. */
struct ut_vk_plan {
    struct ut_vk_batch *batches;
    size_t batch_count, batch_capacity;
    struct ut_vk_step *input, *output; /* of all batches, in order */
    size_t input_count, input_capacity, output_count, output_capacity;
    uint32_t submission_id;
};
