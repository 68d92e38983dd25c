/* The steps around an enqueue call that gets a range, and the arguments of those ranges. Any thread
 * may call these. They keep errno. */
#pragma once

#include "track.h"

/* It lives on the stack of a hook. */
struct ut_cl_enqueue {
    struct ut_cl_track *track; /* NULL if this call gets no range */
    cl_event *event; /* to pass to the driver: the program's, or else one of the layer's */
    struct ut_cl_command command;
};

/* Call before the driver. `toggle` is the range's bit in UTRACE_CL_TRACEPOINT. */
void ut_cl_enqueue_begin(struct ut_cl_enqueue *enqueue, cl_command_queue queue, uint64_t toggle,
                         cl_event *programs_event);

/* Call if the driver has succeeded, `track` is set, and `command.work` has been filled in. */
void ut_cl_enqueue_end(struct ut_cl_enqueue *enqueue, ut_cl_record_range record_range);

/* These take the parameters of a call that has succeeded. */
struct ut_cl_work ut_cl_kernel_work(cl_kernel kernel, cl_uint dimensions, const size_t *global_size,
                                    const size_t *local_size);
struct ut_cl_work ut_cl_image_work(cl_mem image, const size_t *region);
struct ut_cl_work ut_cl_rect_work(const size_t *region);

static inline struct ut_cl_work ut_cl_bytes_work(size_t bytes)
{
    return (struct ut_cl_work){.bytes = bytes};
}
