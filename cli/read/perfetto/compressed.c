#include "read/perfetto/compressed.h"

#include <libdeflate.h>
#include <zstd.h>
#include <zstd_errors.h>

#define STEP (256u << 10)
#define USUAL_BLOCK_SIZE (1u << 20)

/* libdeflate is three times as fast as zlib, but takes only whole data that fits a given room. It
 * gets the usual blocks, and zlib those that are large or cut short. */
bool ut_unpack_usual_block(struct ut_text packed, struct ut_bytes *out)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    char *room = ut_bytes_room(out, USUAL_BLOCK_SIZE);
    const bool is_done =
        decompressor && room &&
        libdeflate_zlib_decompress(decompressor, packed.data, packed.size, room, USUAL_BLOCK_SIZE,
                                   &out->size) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    if (!is_done)
        out->size = 0;
    return is_done;
}

/* Each of these returns whether the data was whole, and marks `out` as failed when memory runs out.
 */

static bool unpack_zlib(struct ut_text packed, size_t limit, struct ut_bytes *out)
{
    if (ut_unpack_usual_block(packed, out))
        return true;
    z_stream stream = {.next_in = (Bytef *)packed.data, .avail_in = (uInt)packed.size};
    int status = inflateInit(&stream);
    while (status == Z_OK && out->size <= limit) {
        stream.next_out = (Bytef *)ut_bytes_room(out, STEP);
        stream.avail_out = STEP;
        status = stream.next_out ? inflate(&stream, Z_NO_FLUSH) : Z_MEM_ERROR;
        out->size += STEP - stream.avail_out;
    }
    inflateEnd(&stream);
    out->failed |= status == Z_MEM_ERROR;
    return status == Z_STREAM_END;
}

static bool unpack_zstd(struct ut_text packed, size_t limit, struct ut_bytes *out)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    out->failed |= !context;
    ZSTD_inBuffer input = {packed.data, packed.size, 0};
    size_t status = 1; /* 0 at the end of a frame */
    for (bool more = true; more && !out->failed && out->size <= limit;) {
        ZSTD_outBuffer output = {ut_bytes_room(out, STEP), STEP, 0};
        if (output.dst)
            status = ZSTD_decompressStream(context, &output, &input);
        out->size += output.pos;
        more = !ZSTD_isError(status) && (input.pos < input.size || (status && output.pos == STEP));
    }
    ZSTD_freeDCtx(context);
    out->failed |= ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation;
    return status == 0;
}

enum ut_unpacked ut_unpack_packets(struct ut_trace_reader *reader, const struct ut_pb_field *field,
                                   struct ut_bytes *out)
{
    const size_t limit = ut_reader_packet_limit(reader);
    ut_bytes_clear(out);
    const bool is_whole = field->number == UT_PACKET_COMPRESSED
                              ? unpack_zlib(field->bytes, limit, out)
                              : unpack_zstd(field->bytes, limit, out);
    if (out->failed)
        ut_input_out_of_memory(reader->input);
    else if (out->size > limit)
        ut_reader_refuse_size(reader, "unpacks to more");
    else
        return is_whole ? UT_UNPACKED_WHOLE : UT_UNPACKED_PART;
    return UT_UNPACKED_REFUSED;
}
