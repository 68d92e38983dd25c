/* Zink is an OpenGL driver that runs on Vulkan. Where OpenGL is traced too, Zink's Vulkan work is
 * the same work again. Its queues then get the level of a driver, so that the report shows them and
 * does not count them. Thread safe. */
#pragma once

#include <stdbool.h>

#include "vulkan_api.h"

/* Whether Zink is creating this instance, in a process that has the OpenGL interposer preloaded.
 * `application` may be NULL. */
bool ut_layer_is_beneath_opengl(const VkApplicationInfo *application);

/* Whether that interposer has seen the program use OpenGL, so that its swaps end the frames. */
bool ut_layer_opengl_ends_frames(void);
