#include "timer.h"

#include <stdlib.h>
#include <string.h>

#include <utrace/cpu.h>

#include "base/log.h"
#include "base/settings.h"
#include "cpu/frames.h"
#include "gpu/context.h"
#include "interpose/objects.h"
#include "interpose/thread_times.h"
#include "model/event.h"

/* As long as the library waits for a GPU that has stalled. */
#define MAX_STALL_NS (10 * UT_NS_PER_S)
#define DRAIN_PAUSE_NS (UT_NS_PER_MS / 5)

/* A slot of a batch's buffer. */
struct ut_gl_stamp {
    uint64_t ns; /* 0 stands for the time of the stamp before it */
    struct ut_gl_stamp *next;
    GLuint query; /* 0 where `ns` does not come from the driver */
};

struct ut_gl_batch {
    struct ut_gl_batch *next;
    struct u_trace trace;
    struct ut_gl_stamps stamps;
    uint32_t submission_id, frame;
    bool ends_frame;
};

/* A zeroed context traces nothing. */
static struct u_trace_context no_context;

/* Writing. */

static GLuint unbind_query_buffer(const struct ut_gl_driver *driver)
{
    const GLuint buffer = ut_gl_query_buffer(driver);
    if (buffer)
        driver->BindBuffer(GL_QUERY_BUFFER, 0);
    return buffer;
}

static void rebind_query_buffer(const struct ut_gl_driver *driver, GLuint buffer)
{
    if (buffer)
        driver->BindBuffer(GL_QUERY_BUFFER, buffer);
}

static bool is_available(const struct ut_gl_driver *driver, GLuint query)
{
    GLuint available = GL_TRUE;
    if (query)
        driver->GetQueryObjectuiv(query, GL_QUERY_RESULT_AVAILABLE, &available);
    return available;
}

static void write_query(struct ut_gl_timer *timer, struct ut_gl_stamp *stamp)
{
    stamp->query = ut_gl_queries_take(&timer->queries);
    if (UT_UNLIKELY(!stamp->query)) {
        UT_LOG_ONCE("the GPU is too far behind, so OpenGL ranges are being dropped; switch some "
                    "off with --tracepoints");
        timer->stamps.are_void = true;
        return;
    }
    timer->driver->QueryCounter(stamp->query, GL_TIMESTAMP);
    timer->stamps.last_query = stamp->query;
}

static void stamp_on_llvmpipe(struct ut_gl_timer *timer, struct ut_gl_stamp *stamp, bool is_end)
{
    const uint64_t now_ns = ut_clock_ns(CLOCK_MONOTONIC);
    if (!timer->has_work) {
        stamp->ns = is_end && timer->stamps.last ? 0 : now_ns;
        if (!is_end && !timer->first_unplaced) {
            timer->first_unplaced = stamp;
            timer->in_driver_ns = 0;
        }
        return;
    }
    for (struct ut_gl_stamp *start = timer->first_unplaced; start; start = start->next)
        start->ns = now_ns - timer->in_driver_ns;
    timer->first_unplaced = NULL;

    /* Asking for the result flushes. Unlike glFlush, it does not show a front buffer. */
    write_query(timer, stamp);
    const GLuint buffer = unbind_query_buffer(timer->driver);
    is_available(timer->driver, stamp->query);
    rebind_query_buffer(timer->driver, buffer);
    timer->last_flushed_query = stamp->query;
}

void ut_gl_timer_await_rasteriser(struct ut_gl_timer *timer)
{
    if (!timer->last_flushed_query)
        return;
    const GLuint buffer = unbind_query_buffer(timer->driver);
    if (!is_available(timer->driver, timer->last_flushed_query)) {
        /* The program would have waited for this work later, so the time counts as a wait. */
        U_TRACE_SCOPE_WITH((U_TRACE_ROLE(WAIT_GPU)), "wait for llvmpipe");
        timer->driver->GetQueryObjectui64v(timer->last_flushed_query, GL_QUERY_RESULT,
                                           &(GLuint64){0});
    }
    rebind_query_buffer(timer->driver, buffer);
    timer->last_flushed_query = 0;
}

static bool record_timestamp(struct u_trace *ut, void *cs, void *buffer, uint64_t offset,
                             uint32_t flags)
{
    (void)cs;
    struct ut_gl_timer *timer = UT_CONTAINER_OF(ut, struct ut_gl_timer, trace);
    struct ut_gl_stamps *stamps = &timer->stamps;
    if (timer->is_suspended || (timer->may_share && stamps->last))
        return false;
    struct ut_gl_stamp *stamp = (void *)((char *)buffer + offset);
    *stamp = (struct ut_gl_stamp){0};
    if (!stamps->last)
        stamps->begun_ns = ut_boot_ns();

    const bool is_end = flags & U_TRACE_END_OF_PIPE;
    if (timer->is_llvmpipe)
        stamp_on_llvmpipe(timer, stamp, is_end);
    else
        write_query(timer, stamp);
    if (UT_UNLIKELY(timer->serializes) && timer->has_work)
        timer->driver->Finish();

    *(stamps->last ? &stamps->last->next : &stamps->first) = stamp;
    stamps->last = stamp;
    stamps->count++;
    timer->has_work = false;
    return true;
}

static void release_queries(struct ut_gl_timer *timer, const struct ut_gl_stamps *stamps)
{
    for (const struct ut_gl_stamp *stamp = stamps->first; stamp; stamp = stamp->next) {
        if (stamp->query)
            ut_gl_queries_return(&timer->queries, stamp->query);
    }
    ut_gl_groups_release(&timer->statistic_queries, stamps->query_groups);
}

/* Call with the lock held. */
static void hand_over(struct ut_gl_timer *timer, struct ut_gl_batch *batch)
{
    const struct u_trace_flush_params params = {
        .flush_data = batch->stamps.are_void ? &no_context : NULL,
        /* A program that has ended no frame may never do so. */
        .has_frame_nr = batch->frame || batch->ends_frame,
        .frame_nr = batch->frame,
        .submission_id = batch->submission_id,
        .submit_ns = batch->stamps.begun_ns,
    };
    u_trace_flush_with(&batch->trace, &params);
    u_trace_context_process(&timer->context, batch->ends_frame);
}

void ut_gl_timer_close_batch(struct ut_gl_timer *timer, uint32_t submission_id, bool ends_frame)
{
    timer->may_share = timer->has_work = false;
    timer->first_unplaced = NULL;
    if (!u_trace_has_points(&timer->trace) && !timer->trace.ut_truncated)
        return;

    pthread_mutex_lock(&timer->lock);
    struct ut_gl_batch *batch = timer->unused ? timer->unused : calloc(1, sizeof(*batch));
    /* Without memory, the events stay in the open batch until next time. */
    if (batch) {
        timer->unused = batch->next;
        *batch = (struct ut_gl_batch){.stamps = timer->stamps,
                                      .submission_id = submission_id,
                                      .frame = ut_frame_number(),
                                      .ends_frame = ends_frame};
        u_trace_move(&batch->trace, &timer->trace);
        timer->stamps = (struct ut_gl_stamps){0};
        *(timer->oldest ? &timer->newest->next : &timer->oldest) = batch;
        timer->newest = batch;
    }
    pthread_mutex_unlock(&timer->lock);
}

/* Reading. The static functions need the lock. */

static void retire_oldest(struct ut_gl_timer *timer)
{
    struct ut_gl_batch *batch = timer->oldest;
    timer->oldest = batch->next;
    hand_over(timer, batch);
    batch->next = timer->unused;
    timer->unused = batch;
}

static void make_all_void(struct ut_gl_timer *timer)
{
    for (struct ut_gl_batch *batch = timer->oldest; batch; batch = batch->next)
        batch->stamps.are_void = true;
}

/* Returns false if the context has been lost: then a query is available, but gives no result. */
static bool read_results(struct ut_gl_timer *timer, const struct ut_gl_stamps *stamps)
{
    const struct ut_gl_driver *driver = timer->driver;
    const uint64_t begun_ns = driver->timestamp_bits < 64
                                  ? ut_clock_ns(CLOCK_MONOTONIC) - (ut_boot_ns() - stamps->begun_ns)
                                  : 0;
    for (struct ut_gl_stamp *stamp = stamps->first; stamp; stamp = stamp->next) {
        if (stamp->query) {
            GLuint64 result = UINT64_MAX;
            driver->GetQueryObjectui64v(stamp->query, GL_QUERY_RESULT, &result);
            if (result == UINT64_MAX)
                return false;
            stamp->ns = ut_gl_clock_extend(&timer->clock, driver->timestamp_bits, result, begun_ns);
        }
        if (timer->is_llvmpipe)
            timer->last_ns = stamp->ns = UT_MAX(stamp->ns, timer->last_ns);
    }
    ut_gl_groups_read(&timer->statistic_queries, stamps->query_groups);
    return true;
}

/* The flag covers every query that was written before it is read. */
static void check_disjoint(struct ut_gl_timer *timer)
{
    const bool is_set = ut_gl_get(timer->driver, GL_GPU_DISJOINT_EXT);
    timer->is_disjoint_for_program |= is_set;
    if (!is_set && !timer->is_disjoint_unread)
        return;
    timer->is_disjoint_unread = false;
    UT_LOG_ONCE("the driver says that the GPU's clock was disturbed, so the OpenGL ranges around "
                "that time are dropped");
    make_all_void(timer);
    timer->stamps.are_void |= timer->stamps.last != NULL;
    timer->clock.sampled_ns = 0;
}

/* Returns false if the context has been lost. */
static bool collect(struct ut_gl_timer *timer)
{
    const struct ut_gl_driver *driver = timer->driver;
    const GLuint buffer = unbind_query_buffer(driver);
    bool is_alive = true;
    while (
        is_alive && timer->oldest && is_available(driver, timer->oldest->stamps.last_query) &&
        ut_gl_groups_are_available(&timer->statistic_queries, timer->oldest->stamps.query_groups)) {
        is_alive = read_results(timer, &timer->oldest->stamps);
        if (!is_alive)
            break;
        if (driver->has_disjoint)
            check_disjoint(timer);
        ut_gl_clock_sample(&timer->clock, driver);
        release_queries(timer, &timer->oldest->stamps);
        retire_oldest(timer);
    }
    rebind_query_buffer(driver, buffer);
    return is_alive;
}

void ut_gl_timer_collect(struct ut_gl_timer *timer)
{
    if (timer->is_suspended)
        return;
    pthread_mutex_lock(&timer->lock);
    const bool is_alive = !timer->oldest || collect(timer);
    pthread_mutex_unlock(&timer->lock);
    if (!is_alive)
        ut_gl_timer_lose(timer);
}

bool ut_gl_timer_has_unread(struct ut_gl_timer *timer)
{
    pthread_mutex_lock(&timer->lock);
    const bool has_unread = timer->oldest;
    pthread_mutex_unlock(&timer->lock);
    return has_unread;
}

void ut_gl_timer_drain(struct ut_gl_timer *timer)
{
    for (uint64_t progress_ns = ut_clock_ns(CLOCK_MONOTONIC); !timer->is_suspended;) {
        const uint32_t unused_before = timer->queries.unused_count;
        ut_gl_timer_collect(timer);
        const uint64_t now_ns = ut_clock_ns(CLOCK_MONOTONIC);
        if (timer->queries.unused_count != unused_before)
            progress_ns = now_ns;
        if (!ut_gl_timer_has_unread(timer) || now_ns - progress_ns > MAX_STALL_NS)
            return;
        nanosleep(&(struct timespec){.tv_nsec = DRAIN_PAUSE_NS}, NULL);
    }
}

void ut_gl_timer_drop_unread(struct ut_gl_timer *timer)
{
    pthread_mutex_lock(&timer->lock);
    make_all_void(timer);
    while (timer->oldest)
        retire_oldest(timer);
    pthread_mutex_unlock(&timer->lock);
}

static void stop(struct ut_gl_timer *timer)
{
    u_trace_init(&timer->trace, &no_context);
    timer->stamps = (struct ut_gl_stamps){0};
    timer->first_unplaced = NULL;
}

void ut_gl_timer_lose(struct ut_gl_timer *timer)
{
    if (timer->trace.utctx == &no_context)
        return;
    ut_log("an OpenGL context has been lost, so its last ranges are dropped");
    ut_gl_timer_close_batch(timer, 0, false);
    ut_gl_timer_drop_unread(timer);
    u_trace_fini(&timer->trace);
    stop(timer);
}

void ut_gl_timer_forget(struct ut_gl_timer *timer)
{
    timer->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    timer->oldest = NULL;
    stop(timer);
}

bool ut_gl_timer_share_disjoint(struct ut_gl_timer *timer, bool is_set)
{
    const bool was_hidden = timer->is_disjoint_for_program;
    timer->is_disjoint_for_program = false;
    if (is_set)
        timer->is_disjoint_unread |= timer->stamps.last || ut_gl_timer_has_unread(timer);
    return is_set || was_hidden;
}

/* The context's other callbacks. */

static void *create_buffer(struct u_trace_context *context, uint64_t size)
{
    (void)context;
    return malloc((size_t)size);
}

static void delete_buffer(struct u_trace_context *context, void *buffer)
{
    (void)context;
    free(buffer);
}

static uint64_t read_timestamp(struct u_trace_context *context, void *buffer, uint64_t offset,
                               uint32_t flags, void *flush_data)
{
    (void)context, (void)flags, (void)flush_data;
    const struct ut_gl_stamp *stamp = (void *)((char *)buffer + offset);
    return stamp->ns;
}

/* The results of statistics queries, which are the only indirect arguments. */
static const void *get_results(struct u_trace_context *context, void *buffer, uint64_t offset,
                               uint32_t size)
{
    (void)context, (void)size;
    return (char *)buffer + offset;
}

/* Only a void batch has flush data. */
static enum u_trace_progress get_progress(struct u_trace_context *context, void *buffer,
                                          uint64_t offset, void *flush_data)
{
    (void)context, (void)buffer, (void)offset;
    return flush_data ? U_TRACE_PROGRESS_DISCARD : U_TRACE_PROGRESS_DONE;
}

static bool calibrate(struct u_trace_context *context, struct u_trace_calibration *now)
{
    return ut_gl_clock_calibrate(context->pctx, now);
}

void ut_gl_timer_init(struct ut_gl_timer *timer)
{
    *timer = (struct ut_gl_timer){.lock = PTHREAD_MUTEX_INITIALIZER};
    stop(timer);
}

void ut_gl_timer_start(struct ut_gl_timer *timer, const struct ut_gl_driver *driver,
                       const char *name, uint32_t query_count)
{
    timer->driver = driver;
    if (strstr(driver->renderer, "llvmpipe") || strstr(driver->renderer, "softpipe"))
        ut_thread_times_note_software_device();
    if (!driver->timestamp_bits) {
        UT_LOG_ONCE("%s has no timer queries, so only its CPU scopes and frames are recorded",
                    name);
        return;
    }
    const bool wants_statistics = ut_settings()->statistics;
    if (wants_statistics && driver->has_statistics)
        query_count += UT_GL_STATISTIC_QUERIES;
    if (!ut_gl_queries_init(&timer->queries, driver, query_count)) {
        ut_interpose_out_of_memory();
        return;
    }
    if (wants_statistics)
        ut_gl_statistic_queries_init(&timer->statistic_queries, driver, &timer->queries);
    ut_gl_clock_sample(&timer->clock, driver);
    timer->is_llvmpipe =
        timer->clock.is_monotonic && strstr(driver->renderer, "llvmpipe") == driver->renderer;
    timer->serializes = ut_read_switch("UTRACE_SERIALIZE", false);

    const struct u_trace_context_params params = {
        .pctx = &timer->clock,
        .timestamp_size_bytes = sizeof(struct ut_gl_stamp),
        .max_indirect_size_bytes = UT_GL_STATISTICS_SIZE,
        .create_buffer = create_buffer,
        .delete_buffer = delete_buffer,
        .record_ts = record_timestamp,
        .read_ts = read_timestamp,
        .get_data = get_results,
        .calibrate = calibrate,
        .get_progress = get_progress,
        .name = name,
        .recycle_buffers = true,
        .level = U_TRACE_LEVEL_INTERPOSER,
    };
    u_trace_context_init_with(&timer->context, &params);
    ut_context_set_options(
        &timer->context,
        (struct ut_back_end_options){.track_notes = timer->serializes ? UT_NOTE_SERIALIZED : 0});
    u_trace_init(&timer->trace, &timer->context);
}

bool ut_gl_timer_fini(struct ut_gl_timer *timer)
{
    ut_gl_timer_close_batch(timer, 0, false);
    ut_gl_timer_drop_unread(timer);
    u_trace_fini(&timer->trace);
    for (struct ut_gl_batch *next; timer->unused; timer->unused = next) {
        next = timer->unused->next;
        free(timer->unused);
    }
    ut_gl_statistic_queries_fini(&timer->statistic_queries);
    ut_gl_queries_fini(&timer->queries);
    return ut_context_fini(&timer->context);
}
