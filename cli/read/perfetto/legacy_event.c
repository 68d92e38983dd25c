#include "read/perfetto/legacy_event.h"

#include "base/hash.h"
#include "read/order/phases.h"
#include "read/perfetto/interned.h"
#include "read/perfetto/ordering.h"

#define NS_PER_US 1000

static struct ut_text category_of(const struct ut_read_sequence *sequence, struct ut_text message)
{
    const struct ut_pb_field iid = ut_pb_find(message, UT_TRACK_EVENT_CATEGORY_IID);
    return iid.number
               ? ut_read_entry_text(ut_map_get(&sequence->tables[UT_TABLE_CATEGORY], iid.value))
               : ut_pb_find(message, UT_TRACK_EVENT_CATEGORY).bytes;
}

static uint64_t id_of(struct ut_text legacy, uint64_t process_uuid)
{
    const struct ut_pb_field local = ut_pb_find(legacy, UT_LEGACY_LOCAL_ID);
    const struct ut_text scope = ut_pb_find(legacy, UT_LEGACY_ID_SCOPE).bytes;
    const uint64_t id = local.number ? ut_hash_number(local.value) ^ process_uuid
                                     : ut_pb_find(legacy, UT_LEGACY_UNSCOPED_ID).value |
                                           ut_pb_find(legacy, UT_LEGACY_GLOBAL_ID).value;
    return ut_hash_bytes(scope.data, scope.size, ut_hash_number(id));
}

void ut_read_legacy_event(struct ut_trace_reader *reader, const struct ut_read_sequence *sequence,
                          struct ut_text message, const struct ut_read_track *track)
{
    struct ut_event *event = &reader->event;
    const struct ut_text legacy = ut_pb_find(message, UT_TRACK_EVENT_LEGACY).bytes;
    const char phase = (char)ut_pb_find(legacy, UT_LEGACY_PHASE).value;
    if (!ut_phase_is_slice(phase))
        return;
    const uint64_t name_iid = ut_pb_find(legacy, UT_LEGACY_NAME_IID).value;
    if (name_iid && !event->name.text.size)
        event->name = ut_read_entry_name(
            reader, ut_map_get(&sequence->tables[UT_TABLE_EVENT_NAME], name_iid));
    const uint64_t duration_us = ut_pb_find(legacy, UT_LEGACY_DURATION_US).value;
    event->duration_ns =
        duration_us <= INT64_MAX / NS_PER_US ? duration_us * NS_PER_US : UINT64_MAX;

    uint64_t stack = track->track.uuid;
    if (ut_phase_is_async(phase)) {
        stack = ut_phase_async_stack(phase, id_of(legacy, track->track.process_uuid),
                                     category_of(sequence, message), event->name.text);
        track = ut_read_async_track(reader, sequence, track);
    }
    if (track && ut_reader_finish_event(reader, &track->track, UT_EVENT_BEGIN))
        ut_phase_add(ut_read_slices(reader), phase, event, stack);
}
