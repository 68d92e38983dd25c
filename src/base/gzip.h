/* Compression, where the library was built with zlib. Thread safe. */
#pragma once

#include "base/bytes.h"

/* Appends `data` as one whole gzip member. Members concatenate, so a file made of them is valid
 * wherever its writer stops. 0, or a negative errno. */
int ut_gzip_append(struct ut_bytes *compressed, const void *data, size_t size);
