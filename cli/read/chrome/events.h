/* Turns the events of Chrome's JSON format into the model's. */
#pragma once

#include "read/chrome/fields.h"
#include "read/chrome/tracks.h"
#include "read/format.h"
#include "read/order/slices.h"

struct ut_chrome_events {
    const struct ut_read_job *job;
    struct ut_chrome_tracks tracks;
    struct ut_intern names;
    struct ut_slices slices;
    struct ut_bytes counter_name;
    int64_t earliest_ns; /* 0 unless a time is negative */
    uint64_t unreadable_count, first_unreadable_offset;
};

void ut_chrome_events_init(struct ut_chrome_events *events, const struct ut_read_job *job);

/* Whether the arguments of an event are used. `phase` is 0 where it is not known yet. */
bool ut_chrome_needs_args(const struct ut_chrome_events *events, char phase);

/* `offset` is where the event starts in the file. A failure refuses the input. */
void ut_chrome_add(struct ut_chrome_events *events, struct ut_chrome_fields *fields,
                   uint64_t offset);

/* Writes all events to the job's sink, and frees everything. */
void ut_chrome_events_fini(struct ut_chrome_events *events);
