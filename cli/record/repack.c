#include "record/repack.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "convert/replacement.h"
#include "perfetto/encode.h"
#include "perfetto/fields.h"

enum {
    /* These keep the wait at the end of a recording under half a second. */
    MAX_FILE_SIZE = 4 << 20,
    MAX_UNPACKED_SIZE = 16 << 20,
    /* Perfetto asks for packets of less than 512 KiB. */
    BLOCK_SIZE = 256 << 10,
};

/* A new file would lose the old one's other names and its owner. */
static bool may_replace(const char *path, struct stat *status)
{
    char real[PATH_MAX];
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && status->st_nlink == 1 &&
           status->st_uid == geteuid() && status->st_gid == getegid() && realpath(path, real) &&
           access(dirname(real), W_OK) == 0;
}

static bool read_file(const char *path, size_t size, struct ut_bytes *out)
{
    FILE *file = fopen(path, "rbe");
    char *room = file ? ut_bytes_room(out, size) : NULL;
    out->size = room ? fread(room, 1, size, file) : 0;
    return file && fclose(file) == 0 && out->size == size;
}

/* False where nothing in `file` is compressed, or where it holds too much. */
static bool unpack(struct ut_text file, struct ut_bytes *packets)
{
    bool has_blocks = false;
    struct ut_pb_reader reader = ut_pb_reader_of(file);
    for (struct ut_pb_field packet; ut_pb_next(&reader, &packet);) {
        const struct ut_text block = ut_pb_find(packet.bytes, UT_PACKET_COMPRESSED).bytes;
        if (packet.number != UT_TRACE_PACKET || packets->size >= MAX_UNPACKED_SIZE)
            return false;
        if (!block.size) {
            ut_pb_bytes(packets, UT_TRACE_PACKET, packet.bytes);
            continue;
        }
        uLongf size = MAX_UNPACKED_SIZE - packets->size;
        char *room = ut_bytes_room(packets, size);
        if (!room ||
            uncompress((Bytef *)room, &size, (const Bytef *)block.data, block.size) != Z_OK)
            return false;
        packets->size += size;
        has_blocks = true;
    }
    return has_blocks && !reader.malformed && !packets->failed;
}

static void put_block(struct ut_bytes *out, struct ut_text packets)
{
    const size_t packet = ut_pb_open(out, UT_TRACE_PACKET);
    const size_t field = ut_pb_open(out, UT_PACKET_COMPRESSED);
    uLongf size = compressBound(packets.size);
    char *room = ut_bytes_room(out, size);
    if (room && compress((Bytef *)room, &size, (const Bytef *)packets.data, packets.size) == Z_OK)
        out->size += size;
    else
        out->failed = true;
    ut_pb_close(out, field);
    ut_pb_close(out, packet);
}

static bool pack(struct ut_text packets, struct ut_bytes *out)
{
    const char *start = packets.data;
    struct ut_pb_reader reader = ut_pb_reader_of(packets);
    for (struct ut_pb_field packet; ut_pb_next(&reader, &packet);) {
        const char *end = (const char *)reader.at;
        if (end - start >= BLOCK_SIZE || reader.at == reader.end) {
            put_block(out, (struct ut_text){start, (size_t)(end - start)});
            start = end;
        }
    }
    return !reader.malformed && !out->failed;
}

static void replace(const char *path, struct ut_text content)
{
    const char *temporary = ut_replacement_begin(path);
    FILE *file = temporary ? fopen(temporary, "wbe") : NULL;
    const bool is_written = file && fwrite(content.data, 1, content.size, file) == content.size &&
                            fflush(file) == 0 && fdatasync(fileno(file)) == 0;
    if (file && fclose(file) == 0 && is_written)
        ut_replacement_commit();
    else
        ut_replacement_discard();
}

void ut_repack_trace(const char *path)
{
    struct stat status;
    struct ut_bytes before = {0}, packets = {0}, after = {0};
    if (may_replace(path, &status) && status.st_size <= MAX_FILE_SIZE &&
        read_file(path, (size_t)status.st_size, &before) &&
        unpack(ut_bytes_text(&before), &packets) && pack(ut_bytes_text(&packets), &after) &&
        after.size < before.size - before.size / 20)
        replace(path, ut_bytes_text(&after));
    ut_bytes_fini(&before);
    ut_bytes_fini(&packets);
    ut_bytes_fini(&after);
}
