/* The public calls on a u_trace_context. */
#include "gpu/context.h"

#include <stdlib.h>

#include <utrace/capture.h>

#include "base/keep_errno.h"
#include "base/log.h"
#include "gpu/registry.h"
#include "perfetto/producer.h"

#define PRINT_TYPES (U_TRACE_TYPE_PRINT | U_TRACE_TYPE_JSON | U_TRACE_TYPE_CSV)
#define SETTABLE_TYPES                                                                   \
    (PRINT_TYPES | U_TRACE_TYPE_RANGES | U_TRACE_TYPE_MARKERS | U_TRACE_TYPE_INDIRECTS | \
     U_TRACE_TYPE_PERFETTO_ENV)

/* Drivers embed these structs, so their sizes are part of the binary interface. */
_Static_assert(sizeof(struct u_trace_context) == 8 * sizeof(void *), "the size is fixed");
_Static_assert(sizeof(struct u_trace) == 6 * sizeof(void *), "the size is fixed");
_Static_assert(sizeof(struct u_trace_iterator) == sizeof(void *) + 8, "the size is fixed");

static int out_of_memory(void)
{
    ut_log("cannot trace a GPU queue: out of memory");
    return -ENOMEM;
}

static void set_types(struct ut_queue *queue, uint32_t types, char *path)
{
    ut_registry_set_types(queue, types, path);
    if (types & U_TRACE_TYPE_PERFETTO_ENV)
        u_trace_capture_connect();
}

/* An output that fails is left off, and the others go on. */
static void apply_settings(struct ut_queue *queue, const struct ut_settings *settings)
{
    uint32_t types = ut_registry_types_of(settings);
    const char *wanted = types & U_TRACE_TYPE_PRINT ? settings->print_path : NULL;
    char *path = wanted ? strdup(wanted) : NULL;
    if (wanted && !path) {
        out_of_memory();
        types &= ~PRINT_TYPES;
    }
    if (!queue->config.driver.record_only) {
        struct ut_outputs outputs;
        ut_outputs_open(&outputs, types, path, queue->config.number);
        if (!outputs.printer)
            types &= ~PRINT_TYPES;
        ut_retirer_set_outputs(&queue->worker.retirer, outputs);
    }
    set_types(queue, types, path);
}

static void *create_no_buffer(struct u_trace_context *utctx, uint64_t size_B)
{
    (void)utctx, (void)size_B;
    return NULL;
}

int ut_context_init(struct u_trace_context *utctx, struct u_trace_context_params params,
                    const struct ut_mesa_callbacks *mesa)
{
    UT_KEEP_ERRNO;
    *utctx = (struct u_trace_context){.pctx = params.pctx};
    const struct ut_settings *settings = mesa ? ut_settings_with_mesa() : ut_settings();
    if (mesa && !params.create_buffer && !params.delete_buffer && !params.record_ts &&
        !params.read_ts) {
        /* Without a buffer no event is stored, so the other three are never called. */
        params.create_buffer = create_no_buffer;
    } else if (!params.create_buffer || !params.delete_buffer || !params.record_ts ||
               (!params.read_ts && !params.record_only)) {
        ut_log("a GPU context needs create_buffer, delete_buffer, record_ts and read_ts");
        return -EINVAL;
    }
    if (!params.timestamp_size_bytes)
        params.timestamp_size_bytes = sizeof(uint64_t);

    u_trace_state_init();
    struct ut_queue *queue = ut_queue_create(utctx, &params);
    if (!queue) {
        /* Flushes on a failed context must still delete the flush data that they own. */
        utctx->ut_delete_flush_data = params.delete_flush_data;
        return out_of_memory();
    }
    if (mesa) {
        queue->config.timestamp_before_indirects = true;
        queue->config.may_defer_deletion = true;
        /* A driver with the current form of record_ts is from Mesa's development branch. */
        queue->config.empty_batches_print = !mesa->record_ts;
        queue->config.mesa = *mesa;
    }
    utctx->ut_queue = queue;
    ut_registry_add(queue);
    u_trace_context_set_name(utctx, params.name);
    ut_producer_offer(params.data_source_suffix);
    apply_settings(queue, settings);
    return 0;
}

int u_trace_context_init_sized(struct u_trace_context *utctx,
                               const struct u_trace_context_params *params, size_t params_size)
{
    struct u_trace_context_params known = {0};
    memcpy(&known, params, UT_MIN(params_size, sizeof(known)));
    return ut_context_init(utctx, known, NULL);
}

void ut_context_set_options(struct u_trace_context *utctx, struct ut_back_end_options options)
{
    if (utctx->ut_queue)
        utctx->ut_queue->config.back_end = options;
}

void ut_context_flag_tiled_event(struct u_trace *ut)
{
    ut->ut_batch->events[ut->ut_batch->count - 1].data |= UT_IN_TILED_PASS;
}

bool ut_context_fini(struct u_trace_context *utctx)
{
    UT_KEEP_ERRNO;
    struct ut_queue *queue = utctx->ut_queue;
    if (!queue)
        return true;
    bool callbacks_ended = ut_worker_stop(&queue->worker, false);
    ut_registry_remove(queue);
    /* A stuck callback may hold a lock that delete_buffer needs. */
    ut_pool_clear(&queue->pool, callbacks_ended ? NULL : &queue->worker.retirer.abandoned);
    utctx->ut_queue = NULL;
    ut_queue_unref(queue);
    return callbacks_ended;
}

void u_trace_context_fini(struct u_trace_context *utctx)
{
    ut_context_fini(utctx);
}

void u_trace_context_process(struct u_trace_context *utctx, bool eof)
{
    struct ut_queue *queue = utctx->ut_queue;
    if (!queue)
        return;
    struct ut_backlog *backlog = &queue->backlog;
    bool handed_over = ut_backlog_hand_over(backlog);
    if (eof)
        backlog->eof_count++;
    unsigned state = backlog->worker_state;
    if (UT_LIKELY(state == UT_WORKER_RUNNING || state == UT_WORKER_TIMED_WAIT))
        return;
    bool ends_frame = eof && backlog->frame_is_open;
    /* Without a thread, each call retires the batches that have finished since the last one. */
    if (handed_over || ends_frame ||
        (state == UT_WORKER_NO_THREAD && !ut_backlog_is_empty(backlog)))
        ut_worker_notify(&queue->worker);
}

bool u_trace_context_wait(struct u_trace_context *utctx, uint64_t timeout_ns)
{
    return !utctx->ut_queue || ut_worker_hand_over_and_wait(&utctx->ut_queue->worker, timeout_ns);
}

/* Sends the new outputs through the backlog in an empty batch, so that the batches which were
 * flushed before the change are still written to the old ones. */
static int queue_outputs(struct ut_queue *queue, uint32_t types, const char *path)
{
    struct ut_outputs *outputs = malloc(sizeof(*outputs));
    struct ut_batch *batch = outputs ? ut_pool_take(&queue->pool) : NULL;
    if (!batch) {
        free(outputs);
        return out_of_memory();
    }
    int error = ut_outputs_open(outputs, types, path, queue->config.number);
    if (error) {
        ut_outputs_close(outputs);
        free(outputs);
        ut_pool_return(&queue->pool, batch, NULL);
        return error;
    }
    batch->new_outputs = outputs;
    batch->free_data = batch->truncated = batch->watch_if_empty = false;
    ut_backlog_add(&queue->backlog, batch);
    u_trace_context_process(queue->config.utctx, false);
    return 0;
}

int u_trace_context_set_outputs(struct u_trace_context *utctx, uint32_t types, const char *path)
{
    UT_KEEP_ERRNO;
    struct ut_queue *queue = utctx->ut_queue;
    if (!queue || (types & ~(SETTABLE_TYPES | U_TRACE_TYPE_PERFETTO_ACTIVE)))
        return -EINVAL;
    types = (types & SETTABLE_TYPES) | (types & PRINT_TYPES ? U_TRACE_TYPE_PRINT : 0);
    char *copy = path ? strdup(path) : NULL;
    if (path && !copy)
        return out_of_memory();
    int error = queue->config.driver.record_only ? 0 : queue_outputs(queue, types, path);
    if (error) {
        free(copy);
        return error;
    }
    set_types(queue, types, copy);
    return 0;
}

void u_trace_context_set_name(struct u_trace_context *utctx, const char *name)
{
    UT_KEEP_ERRNO;
    if (utctx->ut_queue)
        ut_timeline_rename(&utctx->ut_queue->worker.retirer.timeline, name);
}
