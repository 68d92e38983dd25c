/* Finds the layer's record of a dispatchable object. Thread safe. */
#pragma once

#include <stdbool.h>

/* What an instance shares with its physical devices, and a device with its queues and command
 * buffers: the loader's dispatch table. */
static inline const void *ut_layer_dispatch_key(const void *handle)
{
    return *(const void *const *)handle;
}

/* `key` is a dispatch key, a queue or a command buffer. False when memory runs out. */
bool ut_layer_handle_add(const void *key, void *record);

/* NULL where it is absent. Takes no lock when a thread asks for the same key again. */
void *ut_layer_handle_find(const void *key);

/* Call before the object is destroyed: another thread may be given the same handle at once. */
void ut_layer_handle_remove(const void *key);
