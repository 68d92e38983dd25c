/* An event as the window stores it. Its bytes from capture/event_record.h follow, unless these
 * fields say it all. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct ut_kept_event {
    uint64_t time_ns; /* decides when it leaves the window; a thread's or a counter's own time */
    uint32_t track;   /* the stream's index, which goes to another track after a TRACK_END */
    uint32_t type : 4, is_plain : 1;
    uint32_t detail : 27; /* the name's id if plain, or else the size of what follows */
};

static inline size_t ut_kept_event_size(const struct ut_kept_event *kept)
{
    return sizeof(*kept) + (kept->is_plain ? 0 : kept->detail);
}
