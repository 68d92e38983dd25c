#include "vulkan/queue.h"

#include <stdlib.h>

#include "base/keep_errno.h"
#include "base/log.h"
#include "gpu/context.h"
#include "model/event.h"
#include "vulkan/commands.h"
#include "vulkan/mistakes.h"
#include "vulkan/slots.h"

/* A program that has drawn this many frames has surely submitted what it recorded for them. */
#define FRAMES_BEFORE_CHECK 100

/* For events that are not in a command buffer. They use the timestamp of work next to them. */
static bool record_timestamp(struct u_trace *ut, void *cs, void *slots, uint64_t offset,
                             uint32_t flags)
{
    (void)cs;
    struct u_trace_vk_queue *queue = UT_CONTAINER_OF(ut, struct u_trace_vk_queue, events);
    const bool is_end = flags & U_TRACE_END_OF_PIPE;
    if (queue->enclosing) {
        ut_vk_slot_store(slots, offset, UT_VK_SLOT_START,
                         is_end ? queue->enclosing->fallback_end
                                : queue->enclosing->fallback_start);
    } else {
        queue->awaits_work |= !is_end;
        ut_vk_slot_store(slots, offset, queue->awaits_work ? UT_VK_SLOT_START : UT_VK_SLOT_NONE, 0);
    }
    return true;
}

static void capture_nothing(struct u_trace *ut, void *cs, void *slots, uint64_t offset,
                            void *source, uint64_t source_offset, uint32_t size)
{
    (void)ut, (void)cs, (void)source, (void)source_offset;
    memset((char *)slots + offset, 0, size);
}

static enum u_trace_level level_of(const struct ut_vk_interposer *interposer)
{
    if (interposer->is_beneath_other_api)
        return U_TRACE_LEVEL_DRIVER;
    return interposer->get_device_proc_addr ? U_TRACE_LEVEL_INTERPOSER : U_TRACE_LEVEL_PROGRAM;
}

/* A context that is left zeroed, or fails, traces nothing. */
static void init_context(struct u_trace_vk_queue *queue, const char *name)
{
    if (queue->family->timing == UT_VK_UNTIMED) {
        if (u_trace_enabled(&queue->device->recording_context))
            ut_log("the queue \"%s\" is not traced: %s", name ? name : "",
                   queue->family->why_untimed);
        return;
    }
    struct u_trace_context_params params = ut_vk_slots_params();
    params.name = name;
    params.level = level_of(&queue->device->interposer);
    params.record_ts = record_timestamp;
    params.capture_data = capture_nothing;
    ut_vk_reader_init(&queue->reader, queue->device, queue->family, &params);
    u_trace_context_init_with(&queue->context, &params);
    const struct ut_back_end_options options = {
        .track_notes = (queue->device->serializes ? UT_NOTE_SERIALIZED : 0) |
                       (queue->device->interposer.is_beneath_other_api ? UT_NOTE_TRANSLATED : 0),
        .reports_missing_ends = !queue->device->interposer.get_device_proc_addr,
    };
    ut_context_set_options(&queue->context, options);
}

struct u_trace_vk_queue *u_trace_vk_queue_create(struct u_trace_vk_device *device, VkQueue handle,
                                                 uint32_t family, const char *name)
{
    if (!device)
        return NULL;
    UT_KEEP_ERRNO;
    struct u_trace_vk_queue *queue = calloc(1, sizeof(*queue));
    if (!queue) {
        ut_log("cannot trace a Vulkan queue: out of memory");
        ut_vk_note_untraced_queue();
        return NULL;
    }
    queue->device = device;
    queue->handle = handle;
    queue->family = ut_vk_family(device, family);
    init_context(queue, name);
    u_trace_init(&queue->events, &queue->context);

    pthread_mutex_lock(&device->lock);
    queue->next = device->queues;
    device->queues = queue;
    pthread_mutex_unlock(&device->lock);
    return queue;
}

/* Flushes the events since the last submit, such as the end of a label. They need no flush data,
 * because they have no work on the GPU to wait for. */
static void flush_between_submits(struct u_trace_vk_queue *queue)
{
    if (u_trace_has_points(&queue->events))
        u_trace_flush(&queue->events, NULL, (uint32_t)U_TRACE_FRAME_UNKNOWN, false);
}

bool ut_vk_queue_destroy(struct u_trace_vk_queue *queue)
{
    flush_between_submits(queue);
    u_trace_fini(&queue->events);
    if (!ut_context_fini(&queue->context)) {
        /* The worker will return into the reader, so the queue and its executions are leaked. */
        queue->reader.abandoned = true;
        return false;
    }
    ut_vk_set_internal(queue->device, true);
    const bool idle = ut_vk_executions_fini(&queue->executions);
    ut_vk_set_internal(queue->device, false);
    ut_vk_reader_fini(&queue->reader);
    free(queue->plan.batches);
    free(queue->plan.input);
    free(queue->plan.output);
    ut_bytes_fini(&queue->rewritten);
    free(queue);
    return idle;
}

void u_trace_vk_end_frame(struct u_trace_vk_queue *queue)
{
    if (!queue)
        return;
    if (!queue->awaits_work)
        flush_between_submits(queue);
    u_trace_context_process(&queue->context, true);
    if (atomic_fetch_add_explicit(&queue->device->frame, 1, memory_order_relaxed) ==
        FRAMES_BEFORE_CHECK)
        ut_vk_check_for_plain_calls();
}

struct u_trace *ut_vk_queue_trace(struct u_trace_vk_queue *queue)
{
    return queue && u_trace_should_process(&queue->context) ? &queue->events
                                                            : ut_vk_disabled_trace();
}

void ut_vk_name_queue(struct u_trace_vk_queue *queue, const char *name)
{
    if (queue && name)
        u_trace_context_set_name(&queue->context, name);
}
