#include "base/gzip.h"

#include <errno.h>

#if UT_HAVE_ZLIB
#include <endian.h>
#include <stdint.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
    MEMORY_LEVEL = 8,
    FLUSH_MARGIN = 64
};

struct ut_gzip {
    z_stream stream;
    struct ut_bytes piece;
};

struct ut_gzip *ut_gzip_create(void)
{
    struct ut_gzip *gzip = calloc(1, sizeof(*gzip));
    if (gzip && deflateInit2(&gzip->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
                             MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK)
        return gzip;
    free(gzip);
    errno = ENOMEM;
    return NULL;
}

struct ut_text ut_gzip_compress(struct ut_gzip *gzip, const void *data, size_t size)
{
    z_stream *stream = &gzip->stream;
    size_t room = deflateBound(stream, size) + FLUSH_MARGIN;
    ut_bytes_clear(&gzip->piece);
    stream->next_in = data;
    stream->avail_in = (uInt)size;
    stream->next_out = (Bytef *)ut_bytes_room(&gzip->piece, room + UT_GZIP_END_SIZE);
    stream->avail_out = (uInt)room;
    if (!stream->next_out || deflate(stream, Z_SYNC_FLUSH) != Z_OK || stream->avail_out == 0)
        return (struct ut_text){0};
    gzip->piece.size = room - stream->avail_out;

    /* What Z_FINISH would add: an empty last block, the checksum and the size. */
    uint32_t totals[] = {htole32((uint32_t)stream->adler), htole32((uint32_t)stream->total_in)};
    ut_bytes_append(&gzip->piece, "\x03", 2);
    ut_bytes_append(&gzip->piece, totals, sizeof(totals));
    return ut_bytes_text(&gzip->piece);
}

void ut_gzip_destroy(struct ut_gzip *gzip)
{
    if (!gzip)
        return;
    deflateEnd(&gzip->stream);
    ut_bytes_fini(&gzip->piece);
    free(gzip);
}
#else
struct ut_gzip *ut_gzip_create(void)
{
    errno = ENOTSUP;
    return NULL;
}

struct ut_text ut_gzip_compress(struct ut_gzip *gzip, const void *data, size_t size)
{
    (void)gzip, (void)data, (void)size;
    return (struct ut_text){0};
}

void ut_gzip_destroy(struct ut_gzip *gzip)
{
    (void)gzip;
}
#endif
