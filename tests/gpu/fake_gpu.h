/* A made-up GPU that runs recorded commands on request, and checks how it is used. */
#pragma once

#include <stdatomic.h>

#include <utrace/gpu.h>

/* Holds in every build, and on every thread. */
#define REQUIRE(condition) ((condition) ? (void)0 : fake_fail(#condition, __FILE__, __LINE__))
_Noreturn void fake_fail(const char *condition, const char *file, int line);

enum {
    FAKE_NO_WRITE = 1 << 0, /* record_ts returns false */
    FAKE_SKIPPED = 1 << 1,  /* the slot is left at 0 */
};

#define FAKE_INDIRECT_SIZE 12
#define FAKE_TICK_NS 100
#define FAKE_ALL UINT32_MAX

struct fake_gpu {
    struct u_trace_context context;
    uint32_t timestamp_size;
    uint64_t clock_ns;       /* goes on by FAKE_TICK_NS before each timestamp */
    bool waits_at_each_slot; /* rather than for the fence, at the first */
    bool hides_progress;
    atomic_int creations_left; /* before create_buffer fails; negative for never */
    atomic_int buffers, buffers_created, fences, reads, polls, copies;
};

struct fake_stream {
    struct u_trace trace;
    struct fake_command *commands;
    size_t count, capacity, next;
};

struct fake_fence {
    atomic_int progress; /* enum u_trace_progress */
};

/* Resets `gpu`, and returns parameters for it, to be adjusted. */
struct u_trace_context_params fake_params(struct fake_gpu *gpu);
void fake_start(struct fake_gpu *gpu, const struct u_trace_context_params *params);
void fake_start_as_mesa(struct fake_gpu *gpu);
/* Requires that every buffer and fence was deleted. */
void fake_stop(struct fake_gpu *gpu);

enum u_trace_progress fake_get_progress(struct u_trace_context *context, void *buffer,
                                        uint64_t offset, void *fence);
void fake_copy(struct u_trace_context *context, void *stream, void *from, uint64_t from_offset,
               void *to, uint64_t to_offset, uint64_t size);

void fake_stream_init(struct fake_stream *stream, struct fake_gpu *gpu);
void fake_stream_fini(struct fake_stream *stream);
void fake_work(struct fake_stream *stream, uint64_t ns);
void fake_clone(struct fake_stream *from, struct fake_stream *into);

/* Runs on until so many more timestamps are written; at the end the commands are forgotten. */
void fake_run(struct fake_stream *stream, uint32_t timestamps);

/* The context deletes it. */
struct fake_fence *fake_fence(struct fake_gpu *gpu, enum u_trace_progress progress);

/* Runs the stream, flushes it and hands it over. */
void fake_submit(struct fake_stream *stream, bool ends_frame);

void fake_wait(struct fake_gpu *gpu);
