/* Reads and changes pNext chains, which belong to the program and may be in read-only memory. */
#pragma once

#include "vulkan/functions.h" /* for ut_vk_find_struct() */
#include "vulkan_api.h"

/* Makes `link`, a structure of `link_size` bytes in `*chain`, safe to change. It copies that
 * structure and all before it, points `*chain` to the copies, and returns the copy of `link`. The
 * caller frees `*copies` after using the chain. Returns NULL, and changes nothing, if a structure
 * before `link` is unknown or memory runs out. */
void *ut_layer_chain_unshare(const void **chain, const void *link, size_t link_size, void **copies);
