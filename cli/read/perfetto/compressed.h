/* Unpacks the packets that another packet holds, compressed with zlib or with zstd. */
#pragma once

#include "read/perfetto/reader.h"

enum ut_unpacked {
    UT_UNPACKED_WHOLE,
    UT_UNPACKED_PART,    /* the data is damaged or cut short; `out` has what came before that */
    UT_UNPACKED_REFUSED, /* past a limit, or out of memory; the trace has been refused */
};

/* `field` is UT_PACKET_COMPRESSED or UT_PACKET_ZSTD_COMPRESSED. Replaces the contents of `out`. */
enum ut_unpacked ut_unpack_packets(struct ut_trace_reader *reader, const struct ut_pb_field *field,
                                   struct ut_bytes *out);

/* The quick way for zlib data of the usual size, into an empty `out`. Any thread may call it. False
 * where only ut_unpack_packets() can tell what the data holds. */
bool ut_unpack_usual_block(struct ut_text packed, struct ut_bytes *out);
