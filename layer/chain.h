/* Reads and changes pNext chains, which belong to the program and may be in read-only memory. */
#pragma once

#include "vulkan/functions.h" /* for ut_vk_find_struct() */
#include "vulkan_api.h"

/* Points `*chain` to a chain in which `link`, of `link_size` bytes, and all before it are copies,
 * and returns the copy of `link`. The caller frees `*copies` once the chain has been used. NULL,
 * with nothing changed, where a structure before `link` is unknown or memory runs out. */
void *ut_layer_chain_unshare(const void **chain, const void *link, size_t link_size, void **copies);
