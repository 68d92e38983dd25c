#include "enqueue.h"

#include "base/clock.h"
#include "cl_tracepoints.h"
#include "collector.h"
#include "interpose/polling.h"
#include "kernels.h"
#include "queues.h"

void ut_cl_enqueue_begin(struct ut_cl_enqueue *enqueue, cl_command_queue queue, uint64_t toggle,
                         cl_event *programs_event)
{
    ut_polling_stop();
    const bool is_on = __atomic_load_n(&utrace_cl_tracepoint, __ATOMIC_RELAXED) & toggle;
    enqueue->track = is_on ? ut_cl_active_track(queue) : NULL;
    enqueue->event = programs_event;
    enqueue->command.submission_id = u_trace_next_submission_id();
    if (!enqueue->track)
        return;
    if (!programs_event)
        enqueue->event = &enqueue->command.event;
    enqueue->command.called_ns = ut_boot_ns();
}

void ut_cl_enqueue_end(struct ut_cl_enqueue *enqueue, ut_cl_record_range record_range)
{
    struct ut_cl_command *command = &enqueue->command;
    command->returned_ns = ut_boot_ns();
    command->record_range = record_range;
    command->started_ns = 0;
    atomic_init(&command->outcome, U_TRACE_PROGRESS_PENDING);
    if (enqueue->event != &command->event) {
        command->event = *enqueue->event;
        ut_cl_next.clRetainEvent(command->event);
    }
    ut_cl_track_add(enqueue->track, command);
    ut_cl_collector_notify();
}

/* Since OpenCL 2.1 the global size may be NULL, and the kernel then has no work items. */
struct ut_cl_work ut_cl_kernel_work(cl_kernel kernel, cl_uint dimensions, const size_t *global_size,
                                    const size_t *local_size)
{
    struct ut_cl_work work = {.kernel = ut_cl_kernel_find(kernel)};
    for (cl_uint i = 0; i < 3; i++) {
        if (global_size)
            work.size[i] = i < dimensions ? global_size[i] : 1;
        if (local_size)
            work.local_size[i] = i < dimensions ? (uint32_t)local_size[i] : 1;
    }
    return work;
}

struct ut_cl_work ut_cl_rect_work(const size_t *region)
{
    return (struct ut_cl_work){.bytes = (uint64_t)region[0] * region[1] * region[2],
                               .size = {region[0], region[1], region[2]}};
}

struct ut_cl_work ut_cl_image_work(cl_mem image, const size_t *region)
{
    size_t pixel_size = 0;
    ut_cl_next.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof(pixel_size), &pixel_size, NULL);
    struct ut_cl_work work = ut_cl_rect_work(region);
    work.bytes *= pixel_size;
    return work;
}
