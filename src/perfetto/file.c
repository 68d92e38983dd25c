#include "perfetto/file.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/deflate.h"
#include "base/file_name.h"
#include "perfetto/encode.h"
#include "perfetto/encoder.h"
#include "perfetto/fields.h"

/* Their ids fit two bytes, and stay below UT_FILE_MARK_SEQUENCE. */
#define MAX_SEQUENCES 16000

/* Compressing takes several times as long as the rest of writing, so it stops for this long after
 * each report of a backlog. */
#define COMPRESSION_PAUSE_NS (20 * UT_NS_PER_MS)

struct file {
    struct ut_transport transport;
    struct ut_output *output;
    struct ut_deflate *compressor; /* NULL where the file is not compressed */
    struct ut_bytes compressed;
    uint64_t paused_until_ns;
    /* Both are made beforehand, so that ending the file needs no memory. */
    struct ut_bytes start_mark, end_mark;
};

static struct file *file_of(struct ut_transport *transport)
{
    return UT_CONTAINER_OF(transport, struct file, transport);
}

/* Makes one packet that holds `packets` and needs nothing before or after it, so that a crash
 * leaves a valid file. Gives `packets` back where it cannot. */
static struct ut_text compress(struct file *file, struct ut_text packets)
{
    if (!file->compressor || !packets.size || ut_boot_ns() < file->paused_until_ns)
        return packets;
    struct ut_bytes *out = &file->compressed;
    ut_bytes_clear(out);
    const size_t packet = ut_pb_open(out, UT_TRACE_PACKET);
    const size_t field = ut_pb_open(out, UT_PACKET_COMPRESSED);
    if (out->failed || !ut_deflate_block(file->compressor, packets, out))
        return packets;
    ut_pb_close(out, field);
    ut_pb_close(out, packet);
    return !out->failed && out->size < packets.size ? ut_bytes_text(out) : packets;
}

static void put_mark(struct ut_bytes *out, struct ut_text category)
{
    const size_t packet = ut_pb_open(out, UT_TRACE_PACKET);
    ut_pb_uint(out, UT_PACKET_SEQUENCE_ID, UT_FILE_MARK_SEQUENCE);
    ut_pb_uint(out, UT_PACKET_SEQUENCE_FLAGS, UT_SEQUENCE_STATE_CLEARED);
    const size_t data = ut_pb_open(out, UT_PACKET_INTERNED_DATA);
    const size_t entry = ut_pb_open(out, UT_INTERNED_CATEGORY);
    ut_pb_uint(out, UT_ENTRY_IID, UT_IID_CATEGORY);
    ut_pb_text(out, UT_ENTRY_TEXT, category);
    ut_pb_close(out, entry);
    ut_pb_close(out, data);
    ut_pb_close(out, packet);
}

/* Writes it only once. The output remembers a failure, and then writes nothing more. */
static void write_mark(struct file *file, struct ut_bytes *mark)
{
    ut_output_write(file->output, mark->data, mark->size);
    mark->size = 0;
}

static ssize_t file_write(struct ut_transport *transport, struct ut_text packets, bool is_flush)
{
    (void)is_flush;
    struct file *file = file_of(transport);
    write_mark(file, &file->start_mark);
    const struct ut_text block = compress(file, packets);
    int error = ut_output_write(file->output, block.data, block.size);
    return error ? error : (ssize_t)packets.size;
}

static void pause_compression(struct ut_transport *transport)
{
    file_of(transport)->paused_until_ns = ut_boot_ns() + COMPRESSION_PAUSE_NS;
}

static int file_close(struct ut_transport *transport)
{
    struct file *file = file_of(transport);
    if (transport->is_closing && !transport->is_incomplete)
        write_mark(file, &file->end_mark);
    int error = ut_output_close(file->output);
    ut_bytes_fini(&file->start_mark);
    ut_bytes_fini(&file->end_mark);
    ut_deflate_destroy(file->compressor);
    ut_bytes_fini(&file->compressed);
    free(file);
    return error;
}

static bool wants_compression(const struct ut_output *output)
{
    const char *setting = secure_getenv("UTRACE_COMPRESS");
    return !(setting && strcmp(setting, "0") == 0) && !ut_file_name_is_gzip(ut_output_path(output));
}

struct ut_sink *ut_perfetto_file_create(struct ut_output *output)
{
    struct file *file = malloc(sizeof(*file));
    if (!file) {
        ut_output_close(output);
        return NULL;
    }
    *file = (struct file){
        .transport = {.write = file_write,
                      .note_backlog = pause_compression,
                      .close = file_close,
                      .max_sequences = MAX_SEQUENCES},
        .output = output,
        .compressor = wants_compression(output) ? ut_deflate_create() : NULL,
    };
    put_mark(&file->start_mark, UT_TEXT(UT_CATEGORY_FILE_START));
    put_mark(&file->end_mark, UT_TEXT(UT_CATEGORY_FILE_END));
    if (file->start_mark.failed || file->end_mark.failed) {
        file_close(&file->transport);
        return NULL;
    }
    return ut_encoder_create(&file->transport);
}
