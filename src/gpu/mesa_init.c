/* Mesa's initialiser, and the adapters for the callbacks of its releases. */
#include "gpu/context.h"
#include "gpu/queue.h"

/* Adapts Mesa's record_ts that returns void. It writes nothing if the context has ended. */
static bool record_older_ts(struct u_trace *ut, void *cs, void *timestamps, uint64_t offset_B,
                            uint32_t flags)
{
    const struct ut_queue *queue = ut->utctx->ut_queue;
    if (queue)
        queue->config.mesa.record_ts(ut, cs, timestamps, offset_B, flags);
    return queue != NULL;
}

static uint64_t read_older_ts(struct u_trace_context *utctx, void *timestamps, uint64_t offset_B,
                              uint32_t flags, void *flush_data)
{
    (void)flags;
    const struct ut_queue *queue = utctx->ut_queue;
    return queue ? queue->config.mesa.read_ts(utctx, timestamps, offset_B, flush_data)
                 : U_TRACE_NO_TIMESTAMP;
}

void u_trace_context_init_any(struct u_trace_context *utctx, void *pctx,
                              uint32_t timestamp_size_bytes, uint32_t max_indirect_size_bytes,
                              u_trace_create_buffer create_buffer,
                              u_trace_delete_buffer delete_buffer,
                              struct u_trace_any_record_ts record_ts,
                              struct u_trace_any_read_ts read_ts, u_trace_capture_data capture_data,
                              u_trace_get_data get_data,
                              u_trace_delete_flush_data delete_flush_data)
{
    struct u_trace_context_params params = {
        .pctx = pctx,
        .timestamp_size_bytes = timestamp_size_bytes,
        .max_indirect_size_bytes = max_indirect_size_bytes,
        .create_buffer = create_buffer,
        .delete_buffer = delete_buffer,
        .record_ts = record_ts.older ? record_older_ts : record_ts.current,
        .read_ts = read_ts.older ? read_older_ts : read_ts.current,
        .capture_data = capture_data,
        .get_data = get_data,
        .delete_flush_data = delete_flush_data,
        .level = U_TRACE_LEVEL_DRIVER,
    };
    ut_context_init(utctx, params, &(struct ut_mesa_callbacks){record_ts.older, read_ts.older});
}

void u_trace_context_init(struct u_trace_context *utctx, void *pctx, uint32_t timestamp_size_bytes,
                          uint32_t max_indirect_size_bytes, u_trace_create_buffer create_buffer,
                          u_trace_delete_buffer delete_buffer, u_trace_record_ts record_ts,
                          u_trace_read_ts read_ts, u_trace_capture_data capture_data,
                          u_trace_get_data get_data, u_trace_delete_flush_data delete_flush_data)
{
    u_trace_context_init_any(utctx, pctx, timestamp_size_bytes, max_indirect_size_bytes,
                             create_buffer, delete_buffer,
                             (struct u_trace_any_record_ts){.current = record_ts},
                             (struct u_trace_any_read_ts){.current = read_ts}, capture_data,
                             get_data, delete_flush_data);
}
