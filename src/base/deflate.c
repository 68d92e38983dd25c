#include "base/deflate.h"

#if UT_HAVE_ZLIB
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/packet_deflate.h"

/* The writer of a small block is nearly idle, and has time for zlib's better compression. */
#define MAX_SMALL_BLOCK (64u << 10)

struct ut_deflate {
    z_stream stream;
    struct ut_packet_deflate *for_large_blocks; /* made for the first of them */
};

struct ut_deflate *ut_deflate_create(void)
{
    struct ut_deflate *compressor = calloc(1, sizeof(*compressor));
    if (compressor && deflateInit(&compressor->stream, Z_DEFAULT_COMPRESSION) == Z_OK)
        return compressor;
    free(compressor);
    return NULL;
}

bool ut_deflate_block(struct ut_deflate *compressor, struct ut_text block, struct ut_bytes *out)
{
    if (block.size > MAX_SMALL_BLOCK) {
        if (!compressor->for_large_blocks)
            compressor->for_large_blocks = ut_packet_deflate_create();
        return compressor->for_large_blocks &&
               ut_packet_deflate_block(compressor->for_large_blocks, block, out);
    }
    z_stream *stream = &compressor->stream;
    deflateReset(stream);
    stream->next_out = (Bytef *)ut_bytes_room(out, block.size);
    stream->avail_out = (uInt)block.size;
    stream->next_in = (const Bytef *)block.data;
    stream->avail_in = (uInt)block.size;
    if (!stream->next_out || deflate(stream, Z_FINISH) != Z_STREAM_END)
        return false;
    out->size += stream->total_out;
    return true;
}

void ut_deflate_destroy(struct ut_deflate *compressor)
{
    if (!compressor)
        return;
    deflateEnd(&compressor->stream);
    free(compressor->for_large_blocks);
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
