#include "fake_gpu.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct fake_buffer {
    uint64_t size;
    _Atomic uint64_t words[];
};

struct fake_command {
    enum {
        WORK,
        TIMESTAMP,
        COPY
    } kind;
    uint64_t amount;
    void *to;
    const void *from;
};

void fake_fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    abort();
}

/* Not malloc(), which some tests make fail. */
static void *allocate(size_t size)
{
    void *memory = memalign(sizeof(uint64_t), size);
    REQUIRE(memory);
    return memset(memory, 0, size);
}

static void emit(struct fake_stream *stream, struct fake_command command)
{
    if (stream->count == stream->capacity) {
        stream->capacity = 2 * stream->capacity + 16;
        struct fake_command *commands = allocate(stream->capacity * sizeof(command));
        if (stream->count)
            memcpy(commands, stream->commands, stream->count * sizeof(command));
        free(stream->commands);
        stream->commands = commands;
    }
    stream->commands[stream->count++] = command;
}

static void *place(void *handle, uint64_t offset, uint64_t size)
{
    struct fake_buffer *buffer = handle;
    REQUIRE(size && offset + size <= buffer->size);
    return (char *)buffer->words + offset;
}

static uint64_t load_timestamp(struct fake_gpu *gpu, void *buffer, uint64_t offset)
{
    REQUIRE(offset % gpu->timestamp_size == 0);
    /* A wide timestamp has its value at the end. */
    _Atomic uint64_t *words = place(buffer, offset, gpu->timestamp_size);
    return words[gpu->timestamp_size / sizeof(*words) - 1];
}

static void *create_buffer(struct u_trace_context *context, uint64_t size)
{
    struct fake_gpu *gpu = context->pctx;
    if (gpu->creations_left == 0)
        return NULL;
    if (gpu->creations_left > 0)
        gpu->creations_left--;
    gpu->buffers++;
    gpu->buffers_created++;
    struct fake_buffer *buffer = allocate(sizeof(*buffer) + size);
    buffer->size = size;
    return buffer;
}

static void delete_buffer(struct u_trace_context *context, void *buffer)
{
    struct fake_gpu *gpu = context->pctx;
    gpu->buffers--;
    free(buffer);
}

static bool record_ts(struct u_trace *ut, void *stream, void *buffer, uint64_t offset,
                      uint32_t flags)
{
    struct fake_gpu *gpu = ut->utctx->pctx;
    char *slot = place(buffer, offset, gpu->timestamp_size);
    if (!(flags & (FAKE_NO_WRITE | FAKE_SKIPPED)))
        emit(stream, (struct fake_command){TIMESTAMP, FAKE_TICK_NS,
                                           slot + gpu->timestamp_size - sizeof(uint64_t), NULL});
    return !(flags & FAKE_NO_WRITE);
}

static uint64_t read_ts(struct u_trace_context *context, void *buffer, uint64_t offset,
                        uint32_t flags, void *flush_data)
{
    (void)flags;
    struct fake_gpu *gpu = context->pctx;
    struct fake_fence *fence = flush_data;
    gpu->reads++;
    while (fence->progress != U_TRACE_PROGRESS_DONE &&
           !(gpu->waits_at_each_slot && load_timestamp(gpu, buffer, offset)))
        usleep(1000);
    return load_timestamp(gpu, buffer, offset);
}

static void capture_data(struct u_trace *ut, void *stream, void *to, uint64_t to_offset, void *from,
                         uint64_t from_offset, uint32_t size)
{
    (void)ut;
    emit(stream,
         (struct fake_command){COPY, size, place(to, to_offset, size), (char *)from + from_offset});
}

static const void *get_data(struct u_trace_context *context, void *buffer, uint64_t offset,
                            uint32_t size)
{
    (void)context;
    return place(buffer, offset, size);
}

static void delete_flush_data(struct u_trace_context *context, void *fence)
{
    struct fake_gpu *gpu = context->pctx;
    free(fence);
    gpu->fences--;
}

enum u_trace_progress fake_get_progress(struct u_trace_context *context, void *buffer,
                                        uint64_t offset, void *fence)
{
    struct fake_gpu *gpu = context->pctx;
    gpu->polls++;
    if (!buffer)
        return ((struct fake_fence *)fence)->progress;
    return !gpu->hides_progress && load_timestamp(gpu, buffer, offset) ? U_TRACE_PROGRESS_DONE
                                                                       : U_TRACE_PROGRESS_PENDING;
}

void fake_copy(struct u_trace_context *context, void *stream, void *from, uint64_t from_offset,
               void *to, uint64_t to_offset, uint64_t size)
{
    ((struct fake_gpu *)context->pctx)->copies++;
    emit(stream, (struct fake_command){COPY, size, place(to, to_offset, size),
                                       place(from, from_offset, size)});
}

struct u_trace_context_params fake_params(struct fake_gpu *gpu)
{
    *gpu = (struct fake_gpu){.timestamp_size = sizeof(uint64_t), .creations_left = -1};
    return (struct u_trace_context_params){
        .pctx = gpu,
        .timestamp_size_bytes = gpu->timestamp_size,
        .max_indirect_size_bytes = FAKE_INDIRECT_SIZE,
        .create_buffer = create_buffer,
        .delete_buffer = delete_buffer,
        .record_ts = record_ts,
        .read_ts = read_ts,
        .capture_data = capture_data,
        .get_data = get_data,
        .delete_flush_data = delete_flush_data,
    };
}

void fake_start(struct fake_gpu *gpu, const struct u_trace_context_params *params)
{
    gpu->timestamp_size = params->timestamp_size_bytes;
    REQUIRE(u_trace_context_init_with(&gpu->context, params) == 0);
}

void fake_start_as_mesa(struct fake_gpu *gpu)
{
    fake_params(gpu);
    u_trace_context_init(&gpu->context, gpu, gpu->timestamp_size, FAKE_INDIRECT_SIZE, create_buffer,
                         delete_buffer, record_ts, read_ts, capture_data, get_data,
                         delete_flush_data);
}

void fake_stop(struct fake_gpu *gpu)
{
    u_trace_context_fini(&gpu->context);
    REQUIRE(gpu->buffers == 0);
    REQUIRE(gpu->fences == 0);
}

void fake_stream_init(struct fake_stream *stream, struct fake_gpu *gpu)
{
    *stream = (struct fake_stream){0};
    u_trace_init(&stream->trace, &gpu->context);
}

void fake_stream_fini(struct fake_stream *stream)
{
    u_trace_fini(&stream->trace);
    free(stream->commands);
    *stream = (struct fake_stream){.trace = stream->trace};
}

void fake_work(struct fake_stream *stream, uint64_t ns)
{
    emit(stream, (struct fake_command){WORK, ns, NULL, NULL});
}

void fake_clone(struct fake_stream *from, struct fake_stream *into)
{
    u_trace_clone_append(u_trace_begin_iterator(&from->trace), u_trace_end_iterator(&from->trace),
                         &into->trace, into, fake_copy);
}

void fake_run(struct fake_stream *stream, uint32_t timestamps)
{
    struct fake_gpu *gpu = stream->trace.utctx->pctx;
    for (; stream->next < stream->count && timestamps; stream->next++) {
        const struct fake_command *command = &stream->commands[stream->next];
        if (command->kind == COPY)
            memmove(command->to, command->from, command->amount);
        else
            gpu->clock_ns += command->amount;
        if (command->kind == TIMESTAMP) {
            *(_Atomic uint64_t *)command->to = gpu->clock_ns;
            timestamps--;
        }
    }
    if (stream->next == stream->count)
        stream->next = stream->count = 0;
}

struct fake_fence *fake_fence(struct fake_gpu *gpu, enum u_trace_progress progress)
{
    struct fake_fence *fence = allocate(sizeof(*fence));
    fence->progress = progress;
    gpu->fences++;
    return fence;
}

void fake_submit(struct fake_stream *stream, bool ends_frame)
{
    struct u_trace_context *context = stream->trace.utctx;
    fake_run(stream, FAKE_ALL);
    u_trace_flush(&stream->trace, fake_fence(context->pctx, U_TRACE_PROGRESS_DONE),
                  U_TRACE_FRAME_UNKNOWN, true);
    u_trace_context_process(context, ends_frame);
}

void fake_wait(struct fake_gpu *gpu)
{
    REQUIRE(u_trace_context_wait(&gpu->context, 50000000000));
}
