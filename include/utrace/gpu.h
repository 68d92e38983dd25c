/* GPU tracing for drivers: contexts, batches and the callbacks that reach the hardware.
 *
 * A driver embeds a context for each GPU queue and a u_trace for each command buffer. A tracepoint
 * stores its payload in the u_trace and has the driver put a timestamp write into the command
 * stream. At submit the driver flushes the batch to the context, whose background thread retires
 * it: it reads the timestamps, joins them to the payloads and writes the outputs.
 *
 * One thread at a time uses a u_trace, though many may clone from one that nobody changes. Any
 * thread may use a context between its init and its fini. No call changes errno. Events that can't
 * be stored are dropped and counted, with one message. */
#ifndef UTRACE_GPU_H
#define UTRACE_GPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "api.h"

U_TRACE_BEGIN_DECLS

/* From u_trace_read_ts: the event takes the time of the one before it. */
#define U_TRACE_NO_TIMESTAMP ((uint64_t)0)

/* For u_trace_flush(): frames are told apart by u_trace_context_process() alone. */
#define U_TRACE_FRAME_UNKNOWN (-1)

/* In a callback's `flags`, whose low 16 bits are the driver's: stamp once earlier work has ended.
 */
#define U_TRACE_END_OF_PIPE (1u << 16)

/* The most timestamps that one buffer holds. */
#define U_TRACE_SLOTS_PER_BUFFER 512

enum u_trace_type {
    U_TRACE_TYPE_PRINT = 1u << 0,
    U_TRACE_TYPE_JSON = 1u << 1,
    /* A recording takes GPU events now: utrace's own, or one from u_trace_perfetto_start(). */
    U_TRACE_TYPE_PERFETTO_ACTIVE = 1u << 2,
    /* A recording may start later, so command buffers get their timestamps already. */
    U_TRACE_TYPE_PERFETTO_ENV = 1u << 3,
    U_TRACE_TYPE_MARKERS = 1u << 4,
    U_TRACE_TYPE_INDIRECTS = 1u << 5,
    U_TRACE_TYPE_CSV = 1u << 6,
    U_TRACE_TYPE_RANGES = 1u << 7,

    U_TRACE_TYPE_PRINT_JSON = U_TRACE_TYPE_PRINT | U_TRACE_TYPE_JSON,
    U_TRACE_TYPE_PRINT_CSV = U_TRACE_TYPE_PRINT | U_TRACE_TYPE_CSV,
    U_TRACE_TYPE_PERFETTO = U_TRACE_TYPE_PERFETTO_ACTIVE | U_TRACE_TYPE_PERFETTO_ENV,
    /* Tracepoints record events. */
    U_TRACE_TYPE_REQUIRE_QUEUING = U_TRACE_TYPE_PRINT | U_TRACE_TYPE_RANGES | U_TRACE_TYPE_PERFETTO,
    /* Something takes the events that retire. */
    U_TRACE_TYPE_REQUIRE_PROCESSING =
        U_TRACE_TYPE_PRINT | U_TRACE_TYPE_RANGES | U_TRACE_TYPE_PERFETTO_ACTIVE,
};

/* What `{backend}` in a definition's to_prim_type stands for. The library's own outputs all pass
 * PRINT and escape the text themselves; the helpers for a driver's data source pass PERFETTO. */
enum u_trace_backend_type {
    U_TRACE_BACKEND_PRINT,
    U_TRACE_BACKEND_JSON,
    U_TRACE_BACKEND_PERFETTO,
};

/* The three structs below keep their size in later releases. A zeroed context traces nothing. */

/* It stays in place from init to fini; a program that exits without fini keeps it, and all that
 * its callbacks use, alive until the end. */
struct u_trace_context {
    void *pctx;              /* the driver's own */
    uint32_t enabled_traces; /* changes under the driver: read it with u_trace_enabled_types() */
    struct ut_queue *ut_queue;
    void (*ut_delete_flush_data)(struct u_trace_context *, void *); /* after a failed init */
    void *ut_reserved[4];
};

struct u_trace {
    struct u_trace_context *utctx;
    struct ut_batch *ut_batch;
    uintptr_t ut_truncated;
    void *ut_reserved[3];
};

/* A place between two events. Valid while events are appended, until flush, move or fini. */
struct u_trace_iterator {
    struct u_trace *ut;
    uint32_t event_idx;
    uint32_t ut_reserved;
};

/* Where an indirect argument lives; both fields go to u_trace_capture_data as they are. */
struct u_trace_address {
    void *bo;
    uint64_t offset;
};

/* Callbacks that run on the thread that records or clones. */

/* Returns a handle, which the library never dereferences, or NULL. */
typedef void *(*u_trace_create_buffer)(struct u_trace_context *utctx, uint64_t size_B);

/* Has the GPU write a timestamp. False where it added no write: the event then shares the last
 * timestamp that was written, and the slot is offered again. */
typedef bool (*u_trace_record_ts)(struct u_trace *ut, void *cs, void *timestamps, uint64_t offset_B,
                                  uint32_t flags);

/* Has the GPU copy an indirect argument. Only called with U_TRACE_TYPE_INDIRECTS on. */
typedef void (*u_trace_capture_data)(struct u_trace *ut, void *cs, void *dst_buffer,
                                     uint64_t dst_offset_B, void *src_buffer, uint64_t src_offset_B,
                                     uint32_t size_B);

/* Has the GPU copy timestamps or indirect data. `utctx` is the source's context. Events that it
 * appends to the destination come after all of the clones. */
typedef void (*u_trace_copy_buffer)(struct u_trace_context *utctx, void *cs, void *from,
                                    uint64_t from_offset_B, void *to, uint64_t to_offset_B,
                                    uint64_t size_B);

/* Callbacks that run on the context's background thread, for one batch after another. */

/* Returns nanoseconds, or U_TRACE_NO_TIMESTAMP. May block. A batch starts at offset 0 of a buffer
 * of its own and is read in order. */
typedef uint64_t (*u_trace_read_ts)(struct u_trace_context *utctx, void *timestamps,
                                    uint64_t offset_B, uint32_t flags, void *flush_data);

/* Maps indirect data until the next callback, once the timestamps are read. NULL reads as zeros. */
typedef const void *(*u_trace_get_data)(struct u_trace_context *utctx, void *buffer,
                                        uint64_t offset_B, uint32_t size_B);

/* Also called by the thread that discards events or ends the context. While a context from Mesa's
 * initialiser retires over 50,000 batches a second, the thread that records calls it instead, just
 * before u_trace_create_buffer. As in Mesa, that is after the batch's flush data was deleted. */
typedef void (*u_trace_delete_buffer)(struct u_trace_context *utctx, void *buffer);

/* Once for each flush with `free_data`, after its batch and all earlier ones have retired or been
 * given up, and after their buffers are deleted or recycled. Until the context's first event there
 * is no thread, and u_trace_context_process() calls it; where memory has run out, the flush may. */
typedef void (*u_trace_delete_flush_data)(struct u_trace_context *utctx, void *flush_data);

/* One instant on two clocks. */
struct u_trace_calibration {
    uint64_t gpu_ns; /* as u_trace_read_ts counts */
    uint64_t cpu_ns;
    int32_t cpu_clock; /* a clockid_t; preset to CLOCK_MONOTONIC */
};

/* Called as batches retire: every 10 ms, a few times at the start to check the clock's rate, and
 * when a batch does not fit the last sample. After false that sample stays in use. An estimate is
 * used where there is none, or where the samples put work before its submit or after its end. */
typedef bool (*u_trace_calibrate)(struct u_trace_context *utctx, struct u_trace_calibration *now);

enum u_trace_progress {
    U_TRACE_PROGRESS_PENDING,
    U_TRACE_PROGRESS_DONE,
    U_TRACE_PROGRESS_DISCARD, /* it never ran, or its results are gone: drop its events */
    U_TRACE_PROGRESS_DEVICE_LOST,
};

/* With NULL `timestamps`: how the batch stands. It is asked until it is no longer pending, and only
 * read when done. Otherwise, for the report of a hang or a lost device: DONE if the GPU has written
 * that timestamp, and PENDING if not or if the driver can't tell.
 *
 * It must not block, beyond a wait of a few milliseconds for the batch. It is not called for a
 * batch that never held an event, unless that has `watch_if_empty`. */
typedef enum u_trace_progress (*u_trace_get_progress)(struct u_trace_context *utctx,
                                                      void *timestamps, uint64_t offset_B,
                                                      void *flush_data);

/* Who records a context's ranges. Two levels in one process may describe the same GPU work, which
 * the report then shows on both tracks and counts once. */
enum u_trace_level {
    U_TRACE_LEVEL_PROGRAM,
    U_TRACE_LEVEL_INTERPOSER, /* sits between a program and a graphics API */
    U_TRACE_LEVEL_DRIVER,     /* the level of every context from u_trace_context_init() */
};

/* Zero the fields that you don't set. Later releases add fields at the end. Strings are copied. */
struct u_trace_context_params {
    void *pctx;
    uint32_t timestamp_size_bytes;    /* 8 by default */
    uint32_t max_indirect_size_bytes; /* of all the indirect arguments of one tracepoint */

    u_trace_create_buffer create_buffer;
    u_trace_delete_buffer delete_buffer;
    u_trace_record_ts record_ts;
    u_trace_read_ts read_ts;

    /* The rest is optional. */
    u_trace_capture_data capture_data;
    u_trace_get_data get_data;
    u_trace_delete_flush_data delete_flush_data;
    u_trace_calibrate calibrate; /* without it, the clock's offset is estimated */
    u_trace_get_progress get_progress;

    const char *name;               /* of the track; "GPU queue N" by default */
    const char *data_source_suffix; /* offers Perfetto's daemon gpu.renderstages.SUFFIX too */

    /* A batch that takes longer is reported as a hang. UTRACE_HANG_SECONDS overrides it; 10 seconds
     * by default. */
    uint32_t hang_timeout_ms;

    /* Buffers are used again, old contents and all, instead of being deleted after each batch. */
    bool recycle_buffers;

    /* Its batches are only ever cloned into other contexts, so it opens no output. */
    bool record_only;

    enum u_trace_level level;
};

/* Call u_trace_context_init_with(), which passes the size. */
U_TRACE_API int u_trace_context_init_sized(struct u_trace_context *utctx,
                                           const struct u_trace_context_params *params,
                                           size_t params_size);

/* Returns 0, -ENOMEM, or -EINVAL where a required callback is missing. After a failure the context
 * is still safe to use, and traces nothing. Threads start with the first event. */
static inline int u_trace_context_init_with(struct u_trace_context *utctx,
                                            const struct u_trace_context_params *params)
{
    return u_trace_context_init_sized(utctx, params, sizeof(*params));
}

/* Mesa's initialiser. Only it heeds MESA_GPU_TRACES and MESA_GPU_TRACEFILE. With NULL for the first
 * four callbacks, the context takes no events but still prints its frames. */
U_TRACE_API void
u_trace_context_init(struct u_trace_context *utctx, void *pctx, uint32_t timestamp_size_bytes,
                     uint32_t max_indirect_size_bytes, u_trace_create_buffer create_buffer,
                     u_trace_delete_buffer delete_buffer, u_trace_record_ts record_ts,
                     u_trace_read_ts read_ts, u_trace_capture_data capture_data,
                     u_trace_get_data get_data, u_trace_delete_flush_data delete_flush_data);

/* The callbacks of released Mesa: up to 26.1 every record_ts writes a timestamp, and up to 25.0
 * read_ts is not told the flags. */
typedef void (*u_trace_record_ts_void)(struct u_trace *ut, void *cs, void *timestamps,
                                       uint64_t offset_B, uint32_t flags);
typedef uint64_t (*u_trace_read_ts_no_flags)(struct u_trace_context *utctx, void *timestamps,
                                             uint64_t offset_B, void *flush_data);

/* Each holds a callback in one of its two forms, and NULL in the other. */
struct u_trace_any_record_ts {
    u_trace_record_ts current;
    u_trace_record_ts_void older;
};
struct u_trace_any_read_ts {
    u_trace_read_ts current;
    u_trace_read_ts_no_flags older;
};

/* u_trace_context_init() for callbacks of either form. Mesa's header name, util/perf/u_trace.h,
 * turns calls of u_trace_context_init() into this one. */
U_TRACE_API void
u_trace_context_init_any(struct u_trace_context *utctx, void *pctx, uint32_t timestamp_size_bytes,
                         uint32_t max_indirect_size_bytes, u_trace_create_buffer create_buffer,
                         u_trace_delete_buffer delete_buffer,
                         struct u_trace_any_record_ts record_ts, struct u_trace_any_read_ts read_ts,
                         u_trace_capture_data capture_data, u_trace_get_data get_data,
                         u_trace_delete_flush_data delete_flush_data);

/* Retires all that was flushed, then closes the outputs. When a batch outlasts the hang timeout, it
 * and those behind it are dropped. If a callback is what blocks, it may still be running when this
 * returns, and their buffers and flush data are never deleted. No callback starts afterwards,
 * except for a u_trace that still holds events: u_trace_fini() deletes its buffers, and
 * u_trace_append() may still call record_ts. Generated tracepoints append nothing. May be repeated.
 */
U_TRACE_API void u_trace_context_fini(struct u_trace_context *utctx);

/* Hands flushed batches to the background thread. `eof` ends the frame, if that holds a batch. */
U_TRACE_API void u_trace_context_process(struct u_trace_context *utctx, bool eof);

/* Hands flushed batches over and waits until they have retired. False when the time runs out. Not
 * for callbacks. */
U_TRACE_API bool u_trace_context_wait(struct u_trace_context *utctx, uint64_t timeout_ns);

/* Replaces what the environment chose for this context with `types`, a set of u_trace_type less
 * PERFETTO_ACTIVE, which follows the recordings. The print formats go to `path`, with %p, %i and
 * .gz as in UTRACE_FILE, or to standard output for NULL. Batches flushed before the call are handed
 * over, as by u_trace_context_process(), and still go to the old outputs. Returns 0, or a negative
 * errno with nothing changed. */
U_TRACE_API int u_trace_context_set_outputs(struct u_trace_context *utctx, uint32_t types,
                                            const char *path);

/* Renames the track. The name is copied, and cut at 127 bytes. */
U_TRACE_API void u_trace_context_set_name(struct u_trace_context *utctx, const char *name);

/* Allocates nothing. */
U_TRACE_API void u_trace_init(struct u_trace *ut, struct u_trace_context *utctx);

/* Discards what was not flushed, and leaves `ut` empty. May be repeated. */
U_TRACE_API void u_trace_fini(struct u_trace *ut);

/* Initialises `dst` with the context and events of `src`, which is left empty. */
U_TRACE_API void u_trace_move(struct u_trace *dst, struct u_trace *src);

/* Disabled events count too. */
U_TRACE_API uint32_t u_trace_num_events(const struct u_trace *ut);
U_TRACE_API bool u_trace_has_points(const struct u_trace *ut);

/* Gives the events to the context as one batch, and leaves `ut` empty and usable. A new `frame_nr`
 * starts a frame. With `free_data` the context owns `flush_data`. It does not wait for the GPU,
 * with one exception: where there is no memory to queue owned flush data, it does as
 * u_trace_context_wait() for up to a second, and then deletes or leaks the data. */
U_TRACE_API void u_trace_flush(struct u_trace *ut, void *flush_data, uint32_t frame_nr,
                               bool free_data);

/* Zero the fields that you don't set. Later releases add fields at the end. */
struct u_trace_flush_params {
    void *flush_data;
    bool free_data;
    bool has_frame_nr;
    uint32_t frame_nr;
    uint32_t submission_id;     /* from u_trace_next_submission_id(); links CPU and GPU work */
    const char *command_buffer; /* names it in the report of a hang; copied */
    /* CLOCK_BOOTTIME before the GPU could start; the flush's by default. With it, durations are
     * checked against real time, so leave it 0 for a simulated clock. */
    uint64_t submit_ns;
    bool watch_if_empty; /* with `free_data`: ask u_trace_get_progress even if it has no event */
};

/* Call u_trace_flush_with(), which passes the size. */
U_TRACE_API void u_trace_flush_sized(struct u_trace *ut, const struct u_trace_flush_params *params,
                                     size_t params_size);

/* u_trace_flush(), with more to say about the batch. */
static inline void u_trace_flush_with(struct u_trace *ut, const struct u_trace_flush_params *params)
{
    u_trace_flush_sized(ut, params, sizeof(*params));
}

/* Counts from 1, and skips 0 when it wraps. Thread safe. */
U_TRACE_API uint32_t u_trace_next_submission_id(void);

U_TRACE_API struct u_trace_iterator u_trace_begin_iterator(struct u_trace *ut);
U_TRACE_API struct u_trace_iterator u_trace_end_iterator(struct u_trace *ut);
U_TRACE_API bool u_trace_iterator_equal(struct u_trace_iterator a, struct u_trace_iterator b);

/* Appends a copy of the events to `into`, and has `copy` move their timestamps and indirect data
 * there. `into` may be the source, may outlive it, and may belong to another context with the same
 * two sizes. Where there is no room it drops them all, and never calls `copy`. */
U_TRACE_API void u_trace_clone_append(struct u_trace_iterator begin, struct u_trace_iterator end,
                                      struct u_trace *into, void *cs, u_trace_copy_buffer copy);

/* How many times that clone would call `copy`, whatever it is appended to. */
U_TRACE_API uint32_t u_trace_clone_append_copy_count(struct u_trace_iterator begin,
                                                     struct u_trace_iterator end);

/* These events, and clones made of them from now on, are neither read nor reported. */
U_TRACE_API void u_trace_disable_event_range(struct u_trace_iterator begin,
                                             struct u_trace_iterator end);

/* The set of u_trace_type that is on. */
static inline uint32_t u_trace_enabled_types(const struct u_trace_context *utctx)
{
    return __atomic_load_n(&utctx->enabled_traces, __ATOMIC_RELAXED);
}

static inline bool u_trace_enabled(const struct u_trace_context *utctx)
{
    return u_trace_enabled_types(utctx) != 0;
}

static inline bool u_trace_should_process(const struct u_trace_context *utctx)
{
    return (u_trace_enabled_types(utctx) & U_TRACE_TYPE_REQUIRE_PROCESSING) != 0;
}

static inline bool u_trace_markers_enabled(const struct u_trace_context *utctx)
{
    return (u_trace_enabled_types(utctx) & U_TRACE_TYPE_MARKERS) != 0;
}

static inline bool u_trace_perfetto_active(const struct u_trace_context *utctx)
{
    return (u_trace_enabled_types(utctx) & U_TRACE_TYPE_PERFETTO_ACTIVE) != 0;
}

/* The calls below are process-wide and thread safe. */

/* Reads the environment and starts what it asks for, once. Every initialiser calls it. */
U_TRACE_API void u_trace_state_init(void);

/* For tests, while no context exists and no other thread traces: completes and closes the print
 * files. The next u_trace_context_init() reads MESA_GPU_TRACES and MESA_GPU_TRACEFILE again. */
U_TRACE_API void u_trace_state_reset(void);

/* Whether all of `type` is on for a new context from u_trace_context_init(). For PERFETTO and the
 * two REQUIRE sets, whether any of it is. */
U_TRACE_API bool u_trace_is_enabled(enum u_trace_type type);

/* For a driver with a Perfetto data source of its own: tp_perfetto callbacks run while there have
 * been more starts than stops. */
U_TRACE_API void u_trace_perfetto_start(void);
U_TRACE_API void u_trace_perfetto_stop(void);

U_TRACE_END_DECLS

#endif
