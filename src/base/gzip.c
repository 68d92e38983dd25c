#include "base/gzip.h"

#include <errno.h>

#if UT_HAVE_ZLIB
#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
    MEMORY_LEVEL = 8
};

int ut_gzip_append(struct ut_bytes *compressed, const void *data, size_t size)
{
    z_stream stream = {.next_in = data, .avail_in = (uInt)size};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return -ENOMEM;
    stream.avail_out = (uInt)deflateBound(&stream, size);
    stream.next_out = (Bytef *)ut_bytes_room(compressed, stream.avail_out);
    bool whole = stream.next_out && deflate(&stream, Z_FINISH) == Z_STREAM_END;
    if (whole)
        compressed->size += stream.total_out;
    deflateEnd(&stream);
    return whole ? 0 : -ENOMEM;
}
#else
int ut_gzip_append(struct ut_bytes *compressed, const void *data, size_t size)
{
    (void)compressed, (void)data, (void)size;
    return -ENOTSUP;
}
#endif
