/* Compresses blocks that each stand alone, in zlib's format. One thread at a time. */
#pragma once

#include "base/bytes.h"

struct ut_deflate;

/* NULL when memory runs out, or where the library was built without zlib. */
struct ut_deflate *ut_deflate_create(void);

/* Appends the compressed `block` to `out`. False, with nothing appended, where it would be no
 * smaller, or when memory runs out. */
bool ut_deflate_block(struct ut_deflate *compressor, struct ut_text block, struct ut_bytes *out);

/* Accepts NULL. */
void ut_deflate_destroy(struct ut_deflate *compressor);
