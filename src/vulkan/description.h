/* Names a segment for hang reports: its command buffers, and any wait that may hold them back. */
#pragma once

#include "vulkan/submission.h"

struct ut_vk_description {
    char text[320]; /* NUL-terminated, and cut where it is full */
    size_t size;
};

/* For the plan's input from `first` up to `end`, all of which is in `batch`. */
void ut_vk_describe(struct ut_vk_description *description, const struct ut_vk_plan *plan,
                    const struct ut_vk_batch *batch, size_t first, size_t end);
