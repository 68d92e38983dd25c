#include "base/deflate.h"

#if UT_HAVE_ZLIB
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

/* A small block gets the higher level: its writer is nearly idle, and it gains most from it. */
#define MAX_SMALL_BLOCK (64u << 10)

struct ut_deflate {
    z_stream stream;
};

struct ut_deflate *ut_deflate_create(void)
{
    struct ut_deflate *compressor = calloc(1, sizeof(*compressor));
    if (compressor && deflateInit(&compressor->stream, Z_BEST_SPEED) == Z_OK)
        return compressor;
    free(compressor);
    return NULL;
}

bool ut_deflate_block(struct ut_deflate *compressor, struct ut_text block, struct ut_bytes *out)
{
    z_stream *stream = &compressor->stream;
    deflateReset(stream);
    stream->next_out = (Bytef *)ut_bytes_room(out, block.size);
    stream->avail_out = (uInt)block.size;
    stream->avail_in = 0;
    const int level = block.size <= MAX_SMALL_BLOCK ? Z_DEFAULT_COMPRESSION : Z_BEST_SPEED;
    if (!stream->next_out || deflateParams(stream, level, Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    stream->next_in = (const Bytef *)block.data;
    stream->avail_in = (uInt)block.size;
    if (deflate(stream, Z_FINISH) != Z_STREAM_END)
        return false;
    out->size += stream->total_out;
    return true;
}

void ut_deflate_destroy(struct ut_deflate *compressor)
{
    if (compressor)
        deflateEnd(&compressor->stream);
    free(compressor);
}
#else
struct ut_deflate *ut_deflate_create(void)
{
    return NULL;
}

bool ut_deflate_block(struct ut_deflate *compressor, struct ut_text block, struct ut_bytes *out)
{
    (void)compressor, (void)block, (void)out;
    return false;
}

void ut_deflate_destroy(struct ut_deflate *compressor)
{
    (void)compressor;
}
#endif
