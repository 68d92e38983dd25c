/* The debug names that the program gives its objects. */
#pragma once

#include "device.h"

/* Copies `name`; NULL or "" removes it. Ignores the types whose names no range shows. */
void ut_layer_name_set(struct ut_layer_device *device, VkObjectType type, uint64_t handle,
                       const char *name);
