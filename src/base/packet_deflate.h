/* A compressor for a busy writer, in zlib's format. One thread at a time uses one.
 *
 * A trace packet repeats an earlier one but for a few bytes, such as its time. So this compressor
 * first tries the distance of its last match, and never indexes the bytes inside a match. On traces
 * it compresses about as well as zlib's fastest level, in a third of the time. */
#pragma once

#include "base/bytes.h"

struct ut_packet_deflate;

/* Release the result with free(). NULL when memory runs out. */
struct ut_packet_deflate *ut_packet_deflate_create(void);

/* Appends the compressed `block`, of 1 byte to 64 MiB, to `out`. False, with nothing appended,
 * where it would be no smaller, or when memory runs out. */
bool ut_packet_deflate_block(struct ut_packet_deflate *compressor, struct ut_text block,
                             struct ut_bytes *out);
