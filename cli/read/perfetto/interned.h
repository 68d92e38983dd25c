/* The texts that a sequence refers to by number. */
#pragma once

#include "read/names.h"
#include "read/perfetto/driver_queues.h"
#include "read/perfetto/reader.h"

struct ut_read_entry {
    struct ut_name name;          /* its id is given on first use as a name */
    int32_t pid;                  /* of a graphics context */
    enum u_trace_role range_role; /* of the ranges that bear it as their name */
    bool may_be_label; /* a stage without a role, until its first range has been looked at */

    /* These are filled in when a driver first uses the entry as a hardware queue. */
    bool is_queue;
    struct ut_driver_queue queue;
    uint64_t engine_hash;

    uint64_t wanted_args, unwanted_args; /* of a stage: a bit for each place that is known */
    char bytes[];
};

/* The `wanted_args` of a transfer with a size. That is known by its unit, so its arguments are
 * always read with their types. */
#define UT_ALL_ARGS UINT64_MAX

/* The types of a stage's arguments, in their order. */
struct ut_read_schema {
    uint32_t arg_count;
    struct ut_read_arg_type {
        struct ut_notation notation;
        uint8_t type, unit;
    } args[];
};

void ut_read_interned_data(struct ut_trace_reader *reader, struct ut_read_sequence *sequence,
                           struct ut_text message);

/* Stores a copy of `text` under `key`. NULL after refusing the trace. */
struct ut_read_entry *ut_read_entry_add(struct ut_trace_reader *reader, struct ut_map *table,
                                        uint64_t key, struct ut_text text);

/* These two accept NULL, for a number that was never defined. */
static inline struct ut_text ut_read_entry_text(const struct ut_read_entry *entry)
{
    return entry ? entry->name.text : UT_TEXT("(unknown)");
}

static inline struct ut_name ut_read_entry_name(struct ut_trace_reader *reader,
                                                struct ut_read_entry *entry)
{
    if (UT_LIKELY(entry && entry->name.id))
        return entry->name;
    struct ut_name name = ut_name_of(&reader->names, ut_read_entry_text(entry));
    if (entry)
        entry->name = name;
    return name;
}
