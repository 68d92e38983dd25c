/* A Perfetto sequence: the packets that share interned names, defaults and an incremental clock.
 * Failures show as `failed` on the buffer, after which the sequence must be started again. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/bytes.h"
#include "perfetto/fields.h"

enum ut_table {
    UT_TABLE_EVENT_NAMES,
    UT_TABLE_ARG_NAMES,
    UT_TABLE_STRINGS, /* formats, and the schemas of stages */
    UT_TABLE_STAGE_NAMES,
    UT_TABLE_COUNT,
};

struct ut_sequence {
    /* The fields that each packet starts with, padded so that one wide store copies them. */
    char prefix[8];
    size_t prefix_size;
    uint64_t epoch;         /* the encoder's when the sequence last started; 0 if never */
    uint64_t clock_ns;      /* what the next delta counts from */
    uint64_t default_track; /* where `is_for_thread` */
    uint8_t *interned;      /* for each iid, a bit for each table */
    size_t interned_capacity;
    struct ut_sequence *next_unused;
    uint32_t id;
    bool is_for_thread;
};

/* With `may_lose_state`, packets say that they are useless without the sequence's start. */
void ut_sequence_init(struct ut_sequence *sequence, uint32_t id, bool may_lose_state);
void ut_sequence_fini(struct ut_sequence *sequence);

/* Writes the packet that clears its state. */
void ut_sequence_start(struct ut_sequence *sequence, struct ut_bytes *out, uint64_t epoch);

/* Each starts a packet, which ut_pb_close() ends. A thread's times must not go back. */
size_t ut_sequence_open_packet(const struct ut_sequence *sequence, struct ut_bytes *out);
size_t ut_sequence_open_timed(struct ut_sequence *sequence, struct ut_bytes *out, uint64_t time_ns);

static inline bool ut_sequence_has(const struct ut_sequence *sequence, enum ut_table table,
                                   uint32_t iid)
{
    return iid < sequence->interned_capacity && (sequence->interned[iid] >> table & 1);
}

/* Marks `iid`, which has no tag, as defined. True where it was not, and the caller must define it.
 */
bool ut_sequence_claim(struct ut_sequence *sequence, struct ut_bytes *out, enum ut_table table,
                       uint32_t iid);

/* Writes a packet that defines `iid`. */
void ut_sequence_define(const struct ut_sequence *sequence, struct ut_bytes *out,
                        enum ut_table table, uint32_t iid, struct ut_text text);
