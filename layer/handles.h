/* Finds the layer's record of a dispatchable object. Thread safe. */
#pragma once

#include <stdbool.h>

/* What an instance shares with its physical devices, and a device with its queues and command
 * buffers: the loader's dispatch table. */
static inline const void *ut_layer_dispatch_key(const void *handle)
{
    return *(const void *const *)handle;
}

/* Room, inside the record of an instance or a device, for its entry: no command can pass through
 * the layer without that, so adding it must not fail. */
struct ut_layer_root {
    const void *key;
    void *record;
    struct ut_layer_root *next;
};

void ut_layer_root_add(struct ut_layer_root *root, const void *dispatch_key, void *record);

/* `key` is a queue or a command buffer. False when memory runs out. */
bool ut_layer_handle_add(const void *key, void *record);

/* NULL where it is absent. Takes no lock when a thread asks for the same key again. */
void *ut_layer_handle_find(const void *key);

/* Call before the object is destroyed: another thread may be given the same handle at once. */
void ut_layer_handle_remove(const void *key);
