#include "queues.h"

#include <stdlib.h>
#include <string.h>

#include "base/keep_errno.h"
#include "base/log.h"
#include "collector.h"
#include "interpose/handles.h"
#include "interpose/objects.h"
#include "interpose/thread_times.h"

/* Far more than all the extensions together define. */
#define MAX_PROPERTY_WORDS 33

/* The record outlives the program's last reference, because the queue's events may do so too. It is
 * used again for the next queue that has the same handle. */
struct queue {
    struct ut_cl_track *track; /* NULL if it is not traced */
    atomic_uint references;    /* the program's */
    atomic_bool hides_profiling;
    bool has_changed_list; /* the driver was given other properties than these */
    size_t property_words;
    cl_queue_properties properties[MAX_PROPERTY_WORDS];
};

typedef cl_command_queue(CL_API_CALL *create_with_list)(cl_context, cl_device_id,
                                                        const cl_queue_properties *, cl_int *);

/* What the program has asked for. `create` is NULL for OpenCL 1's function, which has no list. */
struct request {
    cl_context context;
    cl_device_id device;
    cl_command_queue_properties flags;
    create_with_list create;
    const cl_queue_properties *list;
    size_t list_words; /* with the 0 at its end */
};

atomic_bool ut_cl_hides_any_profiling;

static cl_command_queue create_as_asked(const struct request *request, cl_int *error)
{
    if (request->create)
        return request->create(request->context, request->device, request->list, error);
    return ut_cl_next.clCreateCommandQueue(request->context, request->device, request->flags,
                                           error);
}

static cl_command_queue create_with_profiling(struct request request, cl_int *error)
{
    cl_queue_properties list[MAX_PROPERTY_WORDS + 2] = {0};
    if (request.list_words > MAX_PROPERTY_WORDS)
        return NULL;
    if (request.list)
        memcpy(list, request.list, request.list_words * sizeof(list[0]));
    size_t at = 0;
    while (list[at] && list[at] != CL_QUEUE_PROPERTIES)
        at += 2;
    list[at] = CL_QUEUE_PROPERTIES;
    list[at + 1] = request.flags |= CL_QUEUE_PROFILING_ENABLE;
    request.list = list;
    return create_as_asked(&request, error);
}

/* Returns NULL when memory runs out. */
static struct queue *blank_record(cl_command_queue handle)
{
    UT_KEEP_ERRNO;
    struct queue *queue = ut_handle_find(handle);
    if (!queue && (!(queue = malloc(sizeof(*queue))) || !ut_handle_add(handle, queue))) {
        free(queue);
        ut_interpose_out_of_memory();
        return NULL;
    }
    *queue = (struct queue){.references = 1};
    return queue;
}

static void start_tracing(struct queue *queue, const struct request *request)
{
    cl_device_type type = 0;
    ut_cl_next.clGetDeviceInfo(request->device, CL_DEVICE_TYPE, sizeof(type), &type, NULL);
    if (type & CL_DEVICE_TYPE_CPU)
        ut_thread_times_note_software_device();
    ut_thread_times_sample();
    queue->track = ut_cl_collector_take_track(
        queue, request->device, request->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    if (!queue->track)
        ut_interpose_out_of_memory();
}

/* Returns NULL where the driver refuses, or the profiling could not be hidden. */
static cl_command_queue create_and_hide_profiling(const struct request *request, cl_int *error)
{
    cl_command_queue handle = create_with_profiling(*request, error);
    struct queue *queue = handle ? blank_record(handle) : NULL;
    if (!queue) {
        if (handle)
            ut_cl_next.clReleaseCommandQueue(handle);
        return NULL;
    }
    queue->hides_profiling = ut_cl_hides_any_profiling = true;
    queue->has_changed_list = request->create != NULL;
    queue->property_words = request->list_words;
    if (request->list)
        memcpy(queue->properties, request->list, request->list_words * sizeof(request->list[0]));
    start_tracing(queue, request);
    return handle;
}

static cl_command_queue create(const struct request *request, cl_int *error)
{
    /* Only kernels enqueue on a device's own queue, and the layer does not see that. */
    const bool is_on_host = !(request->flags & CL_QUEUE_ON_DEVICE);
    const bool has_profiling = request->flags & CL_QUEUE_PROFILING_ENABLE;
    cl_command_queue handle =
        is_on_host && !has_profiling ? create_and_hide_profiling(request, error) : NULL;
    if (handle)
        return handle;

    handle = create_as_asked(request, error);
    struct queue *queue = handle ? blank_record(handle) : NULL;
    if (queue && is_on_host && has_profiling)
        start_tracing(queue, request);
    else if (queue && is_on_host)
        UT_LOG_ONCE("an OpenCL queue is not traced: its driver refuses to profile it");
    return handle;
}

cl_command_queue ut_cl_create_command_queue(cl_context context, cl_device_id device,
                                            cl_command_queue_properties flags, cl_int *error)
{
    return create(&(struct request){.context = context, .device = device, .flags = flags}, error);
}

static cl_command_queue create_from_list(create_with_list function, cl_context context,
                                         cl_device_id device, const cl_queue_properties *list,
                                         cl_int *error)
{
    struct request request = {
        .context = context, .device = device, .create = function, .list = list};
    for (size_t at = 0; list && !request.list_words; at += 2) {
        if (list[at] == CL_QUEUE_PROPERTIES)
            request.flags = list[at + 1];
        else if (!list[at])
            request.list_words = at + 1;
    }
    return create(&request, error);
}

cl_command_queue ut_cl_create_command_queue_with_properties(cl_context context, cl_device_id device,
                                                            const cl_queue_properties *properties,
                                                            cl_int *error)
{
    return create_from_list(ut_cl_next.clCreateCommandQueueWithProperties, context, device,
                            properties, error);
}

/* cl_khr_create_command_queue has no entry in the loader's table, and each platform has its own. */
static const char khr_create_name[] = "clCreateCommandQueueWithPropertiesKHR";

static cl_command_queue CL_API_CALL create_with_properties_khr(cl_context context,
                                                               cl_device_id device,
                                                               const cl_queue_properties *list,
                                                               cl_int *error)
{
    cl_platform_id platform = NULL;
    ut_cl_next.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    void *function =
        platform ? ut_cl_next.clGetExtensionFunctionAddressForPlatform(platform, khr_create_name)
                 : NULL;
    if (function)
        return create_from_list((create_with_list)function, context, device, list, error);
    if (error)
        *error = CL_INVALID_DEVICE;
    return NULL;
}

void *ut_cl_extension_function(const char *name, void *function)
{
    return function && strcmp(name, khr_create_name) == 0 ? (void *)create_with_properties_khr
                                                          : function;
}

cl_int ut_cl_retain_command_queue(cl_command_queue handle)
{
    struct queue *queue = ut_handle_find(handle);
    if (queue)
        queue->references++;
    return ut_cl_next.clRetainCommandQueue(handle);
}

cl_int ut_cl_release_command_queue(cl_command_queue handle)
{
    struct queue *queue = ut_handle_find(handle);
    if (queue && --queue->references == 0 && queue->track)
        ut_cl_collector_return_track(queue, queue->track);
    return ut_cl_next.clReleaseCommandQueue(handle);
}

cl_int ut_cl_get_command_queue_info(cl_command_queue handle, cl_command_queue_info name,
                                    size_t room, void *value, size_t *size_ret)
{
    const struct queue *queue = ut_handle_find(handle);
    if (name == CL_QUEUE_REFERENCE_COUNT)
        ut_cl_collect_now();
    /* The driver is asked first, because one from before OpenCL 3 does not know this query. */
    size_t size;
    if (name == CL_QUEUE_PROPERTIES_ARRAY && queue && queue->has_changed_list &&
        ut_cl_next.clGetCommandQueueInfo(handle, name, 0, NULL, &size) == CL_SUCCESS)
        return ut_cl_answer(queue->properties, queue->property_words * sizeof(queue->properties[0]),
                            room, value, size_ret);

    const cl_int result = ut_cl_next.clGetCommandQueueInfo(handle, name, room, value, size_ret);
    if (name == CL_QUEUE_PROPERTIES && result == CL_SUCCESS && value && queue &&
        queue->hides_profiling)
        *(cl_command_queue_properties *)value &= ~(cl_bitfield)CL_QUEUE_PROFILING_ENABLE;
    return result;
}

cl_int ut_cl_set_command_queue_property(cl_command_queue handle, cl_command_queue_properties flags,
                                        cl_bool enable, cl_command_queue_properties *old_flags)
{
    struct queue *queue = ut_handle_find(handle);
    if (!queue || !queue->track)
        return ut_cl_next.clSetCommandQueueProperty(handle, flags, enable, old_flags);

    const cl_bitfield others = ~(cl_bitfield)CL_QUEUE_PROFILING_ENABLE;
    const cl_int result = ut_cl_next.clSetCommandQueueProperty(
        handle, enable ? flags : flags & others, enable, old_flags);
    if (result == CL_SUCCESS && old_flags && queue->hides_profiling)
        *old_flags &= others;
    if (result == CL_SUCCESS && flags & CL_QUEUE_PROFILING_ENABLE) {
        queue->hides_profiling = !enable;
        ut_cl_hides_any_profiling = true;
    }
    return result;
}

bool ut_cl_hides_profiling_of(cl_event event)
{
    cl_command_queue handle = NULL;
    ut_cl_next.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &handle,
                              NULL);
    const struct queue *queue = handle ? ut_handle_find(handle) : NULL;
    return queue && queue->hides_profiling;
}

struct ut_cl_track *ut_cl_active_track(cl_command_queue handle)
{
    const struct queue *queue = ut_handle_find(handle);
    return queue && queue->track && u_trace_should_process(&queue->track->context) ? queue->track
                                                                                   : NULL;
}
