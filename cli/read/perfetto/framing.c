/* Splits a Perfetto file into packets, and unpacks the compressed ones. */
#include "read/bounds.h"
#include "read/perfetto/compressed.h"
#include "read/perfetto/read_ahead.h"
#include "read/perfetto/short_path.h"

#define PACKET_TAG (UT_TRACE_PACKET << 3 | UT_PB_BYTES)
#define MAX_HEADER_SIZE 11
#define PACKETS_FOR_CERTAINTY 4

enum header {
    HEADER_WHOLE,
    HEADER_CUT,
    HEADER_DAMAGED,
};

/* `pb` holds at least one byte. */
static inline enum header read_header(struct ut_pb_reader *pb, uint64_t *size)
{
    if (*pb->at++ != PACKET_TAG)
        return HEADER_DAMAGED;
    if (ut_pb_read_varint(pb, size))
        return HEADER_WHOLE;
    return pb->at == pb->end ? HEADER_CUT : HEADER_DAMAGED;
}

/* The compressed data with which `packet` starts, as far as it is there. Its number is 0 where the
 * packet starts with anything else. */
static struct ut_pb_field leading_compressed_field(struct ut_text packet)
{
    struct ut_pb_reader pb = ut_pb_reader_of(packet);
    uint64_t tag, size;
    if (!ut_pb_read_varint(&pb, &tag) || !ut_pb_read_varint(&pb, &size) ||
        (tag != (UT_PACKET_COMPRESSED << 3 | UT_PB_BYTES) &&
         tag != (UT_PACKET_ZSTD_COMPRESSED << 3 | UT_PB_BYTES)))
        return (struct ut_pb_field){0};
    return (struct ut_pb_field){
        .number = (uint32_t)tag >> 3,
        .bytes = {(const char *)pb.at, (size_t)UT_MIN(size, (uint64_t)(pb.end - pb.at))}};
}

enum ut_likeness ut_perfetto_likeness(struct ut_text head)
{
    struct ut_pb_reader pb = ut_pb_reader_of(head);
    int count = 0;
    for (; count < PACKETS_FOR_CERTAINTY && pb.at != pb.end; count++) {
        uint64_t size;
        if (read_header(&pb, &size) != HEADER_WHOLE)
            break;
        if (leading_compressed_field(
                (struct ut_text){(const char *)pb.at, (size_t)(pb.end - pb.at)})
                .number)
            return UT_CERTAIN;
        if (size > (size_t)(pb.end - pb.at))
            return count || size > UT_LIMIT_PREAMBLE ? UT_POSSIBLE : UT_UNLIKE;
        if (!ut_pb_is_well_formed((struct ut_text){(const char *)pb.at, (size_t)size}))
            break;
        pb.at += size;
    }
    if (count == 0)
        return UT_UNLIKE;
    return count == PACKETS_FOR_CERTAINTY ? UT_CERTAIN : UT_POSSIBLE;
}

/* Returns false if the bytes end inside a packet. */
static bool read_unpacked(struct ut_trace_reader *reader, struct ut_text packets)
{
    struct ut_pb_reader pb = ut_pb_reader_of(packets);
    for (struct ut_pb_field field; !reader->input->failed && ut_pb_next(&pb, &field);) {
        struct ut_pb_field packed = {0};
        if (field.number == UT_TRACE_PACKET)
            ut_read_packet(reader, field.bytes, &packed);
        if (packed.bytes.size)
            ut_reader_fail(reader, "nests compressed packets past the limit of one level");
        ut_read_short_packets(reader, &pb);
    }
    return !pb.malformed;
}

/* The file ends inside `packet`. Where that is a compressed one, its whole packets are kept. */
static bool cut_short(struct ut_trace_reader *reader, struct ut_text packet)
{
    struct ut_pb_field packed = leading_compressed_field(packet);
    /* The NUL bytes that a crash leaves in a file would unpack to made-up packets. */
    while (packed.bytes.size && packed.bytes.data[packed.bytes.size - 1] == '\0')
        packed.bytes.size--;
    struct ut_bytes unpacked = {0};
    if (packed.bytes.size && !reader->input->failed &&
        ut_unpack_packets(reader, &packed, &unpacked) != UT_UNPACKED_REFUSED)
        read_unpacked(reader, ut_bytes_text(&unpacked));
    ut_bytes_fini(&unpacked);
    ut_input_cut_short(reader->input, "byte", reader->packet_offset);
    return false;
}

/* Whether the packet just taken ends in the NUL bytes that a crash leaves in a file. */
static inline bool runs_into_hole(const struct ut_input *input, struct ut_text packet)
{
    if (UT_LIKELY(packet.size && packet.data[packet.size - 1] != '\0'))
        return false;
    return input->at == input->end ? !ut_pb_is_well_formed(packet) : *input->at == '\0';
}

/* False at the end, at a cut, and after refusing the trace. */
static inline bool next_packet(struct ut_trace_reader *reader, struct ut_text *packet)
{
    struct ut_input *input = reader->input;
    if (UT_UNLIKELY(ut_input_available(input) < MAX_HEADER_SIZE))
        ut_input_fill(input, MAX_HEADER_SIZE);
    if (input->at == input->end || input->failed)
        return false;
    reader->packet_offset = ut_input_offset(input);

    uint64_t size;
    struct ut_pb_reader pb = {(const uint8_t *)input->at, (const uint8_t *)input->end, false};
    enum header header = read_header(&pb, &size);
    if (UT_UNLIKELY(header != HEADER_WHOLE)) {
        return header == HEADER_CUT || *input->at == '\0' ? cut_short(reader, UT_TEXT(""))
                                                          : ut_reader_fail(reader, "is damaged");
    }
    if (size > ut_reader_packet_limit(reader))
        return ut_reader_refuse_size(reader, "is larger");

    input->at = (const char *)pb.at;
    if (UT_UNLIKELY(ut_input_available(input) <= size))
        ut_input_fill(input, (size_t)size + 1);
    if (ut_input_available(input) < size || input->failed)
        return cut_short(
            reader, (struct ut_text){input->at, UT_MIN(ut_input_available(input), (size_t)size)});
    *packet = (struct ut_text){input->at, (size_t)size};
    input->at += size;
    return !runs_into_hole(input, *packet) || cut_short(reader, *packet);
}

/* Has the packet that comes next in the input unpacked meanwhile, if it is compressed. */
static void look_ahead(struct ut_input *input, struct ut_read_ahead *ahead)
{
    struct ut_pb_reader pb =
        ut_pb_reader_of((struct ut_text){input->at, ut_input_available(input)});
    struct ut_pb_field next;
    if (!ut_pb_next(&pb, &next))
        return;
    const struct ut_pb_field packed = ut_pb_find(next.bytes, UT_PACKET_COMPRESSED);
    if (!ut_pb_find(next.bytes, UT_PACKET_ZSTD_COMPRESSED).number)
        ut_read_ahead_start(ahead, ut_input_offset(input), packed.bytes);
}

static void read_compressed(struct ut_trace_reader *reader, struct ut_text packet,
                            const struct ut_pb_field *packed, struct ut_read_ahead *ahead,
                            struct ut_bytes *unpacked)
{
    const bool is_unpacked = ut_read_ahead_take(ahead, reader->packet_offset, unpacked);
    look_ahead(reader->input, ahead);
    const enum ut_unpacked result =
        is_unpacked ? UT_UNPACKED_WHOLE : ut_unpack_packets(reader, packed, unpacked);
    const bool is_last = reader->input->at == reader->input->end;
    if (result == UT_UNPACKED_WHOLE && !read_unpacked(reader, ut_bytes_text(unpacked)))
        ut_reader_fail(reader, "is damaged");
    else if (result == UT_UNPACKED_PART && is_last && packet.size &&
             packet.data[packet.size - 1] == '\0')
        cut_short(reader, packet);
    else if (result == UT_UNPACKED_PART)
        ut_reader_fail(reader, "holds damaged compressed data");
}

void ut_perfetto_read(const struct ut_read_job *job)
{
    struct ut_trace_reader reader = {
        .input = job->input,
        .sink = job->sink,
        .wants_args = job->wants_args,
        .wants_arg = job->wants_arg,
    };
    struct ut_bytes unpacked = {0};
    struct ut_read_ahead ahead = {0};
    for (struct ut_text packet = {0}; next_packet(&reader, &packet);) {
        struct ut_pb_field packed = {0};
        ut_read_packet(&reader, packet, &packed);
        if (packed.bytes.size)
            read_compressed(&reader, packet, &packed, &ahead, &unpacked);

        struct ut_pb_reader rest =
            ut_pb_reader_of((struct ut_text){job->input->at, ut_input_available(job->input)});
        ut_read_short_packets(&reader, &rest);
        job->input->at = (const char *)rest.at;
    }
    ut_read_ahead_fini(&ahead);
    if (reader.unended_files > 0)
        ut_input_cut_short(job->input, "byte", ut_input_offset(job->input));
    ut_bytes_fini(&unpacked);
    ut_reader_fini(&reader);
}
