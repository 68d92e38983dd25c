/* The short path, for nearly all packets of utrace's own files: a plain scope or a GPU range, with
 * its fields in the order in which the encoder writes them. It gives the events that
 * ut_read_packet() would, without a loop over the fields. */
#pragma once

#include "read/perfetto/reader.h"

/* Reads the whole packets with which `pb` starts, as long as they are of that kind and on the last
 * packet's sequence. It stops early after refusing the trace. */
void ut_read_short_packets(struct ut_trace_reader *reader, struct ut_pb_reader *pb);
