#include "cpu/frames.h"

#include <stdatomic.h>

#include "base/settings.h"
#include "capture/session.h"
#include "capture/writer.h"
#include "cpu/scope.h"

enum frame_source {
    NO_FRAMES_YET,
    INTERPOSER,
    PROGRAM,
};

static atomic_uint frame_count;
static _Atomic enum frame_source source;

static bool is_recording(void)
{
    return u_trace_cpu_enabled() && ut_session_takes_cpu();
}

static void end_frame(void)
{
    const uint32_t frame = atomic_fetch_add(&frame_count, 1);
    if (is_recording())
        ut_writer_put_event(
            &(struct ut_event){.type = UT_EVENT_FRAME, .track = &ut_own_thread, .frame = frame});
}

uint32_t ut_frame_number(void)
{
    return atomic_load_explicit(&frame_count, memory_order_relaxed);
}

void ut_frame_end_by_interposer(void)
{
    enum frame_source previous = NO_FRAMES_YET;
    if (atomic_compare_exchange_strong(&source, &previous, INTERPOSER) || previous == INTERPOSER)
        end_frame();
}

/* If the program's first call follows a present, that present has already ended this frame. */
void u_trace_frame_end(void)
{
    if (!is_recording())
        return;
    const enum frame_source previous = atomic_exchange(&source, PROGRAM);
    /* The frames before a delayed recording were not counted. Number 0 is skipped, since a report
     * takes that frame for the program's start-up. */
    if (previous == NO_FRAMES_YET && ut_settings()->recorder_from_ns)
        atomic_fetch_add(&frame_count, 1);
    if (previous != INTERPOSER)
        end_frame();
}
