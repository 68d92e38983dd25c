#include "read/perfetto/ordering.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"

void ut_read_delay_event(struct ut_trace_reader *reader, struct ut_read_track *track,
                         enum ut_event_type type)
{
    if (!ut_reader_finish_event(reader, &track->track, type))
        return;
    if (ut_sorting_window_add(&reader->delayed, &reader->event))
        track->delayed_count++;
    else
        ut_input_out_of_memory(reader->input);
}

void ut_read_release_delayed(struct ut_trace_reader *reader, bool is_last)
{
    for (struct ut_event event;
         ut_sorting_window_take(&reader->delayed, is_last, &reader->names, &event);) {
        struct ut_read_track *track = UT_CONTAINER_OF(event.track, struct ut_read_track, track);
        track->delayed_count--;
        reader->late_events += event.time_ns < track->released_ns;
        track->released_ns = UT_MAX(track->released_ns, event.time_ns);
        reader->sink->write(reader->sink, &event);
    }
}

static void keep_in_order(struct ut_sink *sink, const struct ut_event *event)
{
    ut_slices_add_ordered(&UT_CONTAINER_OF(sink, struct ut_trace_reader, sorting_sink)->slices,
                          event);
}

struct ut_slices *ut_read_slices(struct ut_trace_reader *reader)
{
    if (UT_UNLIKELY(!reader->final_sink)) {
        ut_slices_init(&reader->slices, reader->input, &reader->names);
        reader->final_sink = reader->sink;
        reader->sorting_sink.write = keep_in_order;
        reader->sink = &reader->sorting_sink;
    }
    return &reader->slices;
}

void ut_read_ordering_fini(struct ut_trace_reader *reader)
{
    ut_read_release_delayed(reader, true);
    free(reader->delayed.heap.items);
    if (reader->late_events && !reader->input->failed) {
        ut_log("%s: warning: events on named tracks were written too long after later "
               "ones to be sorted (%" PRIu64
               " in all); their slices' durations and nesting may be wrong",
               reader->input->name, reader->late_events);
        reader->input->damaged = true;
    }
    if (reader->final_sink) {
        reader->sink = reader->final_sink;
        ut_slices_finish(&reader->slices, reader->sink, &reader->tracks.index_count, 0);
    }
}
