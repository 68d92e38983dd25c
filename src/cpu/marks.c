/* The CPU events that are not scopes: instants, counters and slices on named tracks. */
#include "base/clock.h"
#include "base/hash.h"
#include "base/keep_errno.h"
#include "capture/buffer.h"
#include "capture/event_record.h"
#include "capture/session.h"
#include "capture/writer.h"
#include "cpu/call_site.h"
#include "cpu/scope.h"
#include "sinks/gpuvis.h"

/* The id of a named track has three parts: NAMED_TRACK, a serial number, and in its lowest bits the
 * site that holds its name. */
#define NAMED_TRACK (UINT64_C(0x7574) << 48)
#define SITE_BITS 23
#define SERIAL_AND_SITE_MASK ((UINT64_C(1) << 48) - 1)
static_assert(UT_MAX_REGION_SIZE / 16 / UT_SITE_ALIGN <= 1 << SITE_BITS, "every site's id fits");

static bool recording(void)
{
    return u_trace_cpu_enabled() && ut_session_takes_cpu();
}

uint64_t u_trace_next_id(void)
{
    /* The counter's address keeps two copies of the library apart. */
    static _Atomic uint64_t count;
    uint64_t copy = (ut_hash_number((uintptr_t)&count) & 0x3fff) << 48;
    return copy + atomic_fetch_add_explicit(&count, 1, memory_order_relaxed) + 1;
}

void u_trace_instant_args(const char *group, const char *name, const struct u_trace_arg *args,
                          uint32_t count)
{
    if (!u_trace_cpu_enabled())
        return;
    struct ut_call_args call;
    ut_call_args_read(&call, args, count);
    struct ut_event event = {.type = UT_EVENT_INSTANT,
                             .track = &ut_own_thread,
                             .name.text = ut_name_text(name),
                             .group = group,
                             .role = call.role,
                             .args = call.args,
                             .arg_count = call.count};
    if (ut_gpuvis_takes_scopes()) {
        ut_gpuvis_begin(group, event.name.text);
        ut_gpuvis_end();
    }
    if (ut_session_takes_cpu())
        ut_writer_put_event(&event);
}

void u_trace_instant_in(const char *group, const char *name)
{
    u_trace_instant_args(group, name, NULL, 0);
}

void u_trace_counter_set(const char *name, double value)
{
    if (!recording())
        return;
    struct ut_track track = {.kind = UT_TRACK_COUNTER, .name = ut_name_text(name)};
    ut_writer_put_event(
        &(struct ut_event){.type = UT_EVENT_COUNTER, .track = &track, .value = value});
}

/* False for an id that has no site. */
static bool name_of_track(uint64_t track_id, struct ut_text *name)
{
    struct ut_text group;
    return (track_id & ~SERIAL_AND_SITE_MASK) == NAMED_TRACK &&
           ut_region_site(ut_buffer(), (uint32_t)(track_id % (1u << SITE_BITS)), &group, name);
}

/* Tracks of one name share a site, or a track for each request would soon fill the table of sites.
 */
uint64_t u_trace_new_track(const char *name)
{
    static _Atomic uint64_t latest_by_name[256];
    if (!ut_session_buffer())
        return u_trace_next_id();
    const struct ut_text text = ut_name_text(name);
    _Atomic uint64_t *latest =
        &latest_by_name[ut_hash_bytes(text.data, text.size, 0) % UT_COUNT(latest_by_name)];
    struct ut_text known;
    for (uint64_t id = atomic_load(latest);;) {
        const uint64_t next = id + (1u << SITE_BITS);
        if (!name_of_track(next, &known) || !ut_text_equal(known, text))
            break;
        if (atomic_compare_exchange_weak(latest, &id, next))
            return next;
    }
    const uint32_t site = ut_buffer_add_site("", text);
    if (!site)
        return u_trace_next_id();
    atomic_store(latest, NAMED_TRACK | site);
    return NAMED_TRACK | site;
}

/* An offset that was measured anew for each call would blur durations, so it is kept until it has
 * really moved. */
static int64_t offset_to_boot(clockid_t clock)
{
    enum {
        CACHED_CLOCKS = 12,
        TOLERANCE_NS = 2000
    };
    static _Atomic int64_t offsets[CACHED_CLOCKS];
    UT_KEEP_ERRNO;
    int64_t offset = ut_clock_offset_to_boot(clock);
    if (clock < 0 || clock >= CACHED_CLOCKS)
        return offset;
    int64_t known = offsets[clock];
    if (offset > known - TOLERANCE_NS && offset < known + TOLERANCE_NS)
        return known;
    offsets[clock] = offset;
    return offset;
}

static void put_on_track(struct ut_event *event, uint64_t track_id, clockid_t clock, uint64_t ns)
{
    struct ut_track track = {.kind = UT_TRACK_NAMED, .uuid = track_id};
    if (!name_of_track(track_id, &track.name))
        track.name = event->name.text;
    event->track = &track;
    event->time_ns = ns + (uint64_t)offset_to_boot(clock);
    ut_writer_put_event(event);
    event->track = NULL;
}

void u_trace_track_begin_args(const char *name, uint64_t track_id, uint64_t flow_id, int clock,
                              uint64_t ns, const struct u_trace_arg *args, uint32_t count)
{
    if (!recording())
        return;
    struct ut_call_args call;
    ut_call_args_read(&call, args, count);
    put_on_track(&(struct ut_event){.type = UT_EVENT_BEGIN,
                                    .name.text = ut_name_text(name),
                                    .flow_id = flow_id,
                                    .role = call.role,
                                    .args = call.args,
                                    .arg_count = call.count},
                 track_id, clock, ns);
}

void u_trace_track_begin(const char *name, uint64_t track_id, uint64_t flow_id, int clock,
                         uint64_t ns)
{
    u_trace_track_begin_args(name, track_id, flow_id, clock, ns, NULL, 0);
}

void u_trace_track_end(uint64_t track_id, int clock, uint64_t ns)
{
    if (recording())
        put_on_track(&(struct ut_event){.type = UT_EVENT_END}, track_id, clock, ns);
}
