/* A program with a loader and a driver of its own, for what no real driver here can do: run as a
 * 32-bit program, hang, fail, and count references at exact moments. Its device has a clock of its
 * own, and does not say that a command is running. The argument names a scene. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

#define DEVICE_CLOCK_AHEAD_NS UINT64_C(0x7123456789abcdef)
#define DURATION_NS 1000
#define ANSWER(value) (memcpy(destination, &(value), sizeof(value)), CL_SUCCESS)

/* An event holds a reference to its queue. */
static struct _cl_command_queue {
    atomic_uint references;
    cl_command_queue_properties flags;
} the_queue;

static struct _cl_event {
    atomic_uint references;
    atomic_int status;
    cl_ulong queued_ns, end_ns;
} events[20000];

static size_t event_count;
static bool refuses_profiling, has_stuck_clock;

static cl_ulong device_ns(void)
{
    struct timespec now = {0};
    if (!has_stuck_clock)
        clock_gettime(CLOCK_MONOTONIC, &now);
    return DEVICE_CLOCK_AHEAD_NS + (cl_ulong)now.tv_sec * 1000000000 + (cl_ulong)now.tv_nsec;
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room,
                              void *destination, size_t *size)
{
    return name == CL_DEVICE_NAME ? ANSWER("fake") : CL_INVALID_VALUE;
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties flags, cl_int *error)
{
    if (refuses_profiling && flags & CL_QUEUE_PROFILING_ENABLE)
        return NULL;
    the_queue = (struct _cl_command_queue){1, flags};
    return &the_queue;
}

static cl_int release_queue(cl_command_queue queue)
{
    queue->references--;
    return CL_SUCCESS;
}

static cl_int get_queue_info(cl_command_queue queue, cl_command_queue_info name, size_t room,
                             void *destination, size_t *size)
{
    const cl_uint references = queue->references;
    return ANSWER(references);
}

/* The driver has a reference of its own until the command ends. */
static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, const void *data, cl_uint wait_count, const cl_event *waits,
                           cl_event *result)
{
    cl_event event = &events[event_count++];
    *event = (struct _cl_event){result ? 2 : 1, CL_SUBMITTED, device_ns(), 0};
    queue->references++;
    if (result)
        *result = event;
    return CL_SUCCESS;
}

static cl_int retain_event(cl_event event)
{
    event->references++;
    return CL_SUCCESS;
}

static cl_int release_event(cl_event event)
{
    if (!event->references)
        abort();
    if (--event->references == 0)
        the_queue.references--;
    return CL_SUCCESS;
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t room, void *destination,
                             size_t *size)
{
    if (!event->references)
        abort();
    const cl_int value =
        name == CL_EVENT_REFERENCE_COUNT ? (cl_int)event->references : event->status;
    return ANSWER(value);
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t room,
                                 void *destination, size_t *size)
{
    const cl_ulong time = name == CL_PROFILING_COMMAND_QUEUED ? event->queued_ns
                          : name == CL_PROFILING_COMMAND_END  ? event->end_ns
                                                              : event->end_ns - DURATION_NS;
    return the_queue.flags & CL_QUEUE_PROFILING_ENABLE ? ANSWER(time)
                                                       : CL_PROFILING_INFO_NOT_AVAILABLE;
}

static void end_commands(cl_int status)
{
    for (cl_event event = events; event < events + event_count; event++) {
        if (event->status <= CL_COMPLETE)
            continue;
        for (const cl_ulong start = device_ns();
             !has_stuck_clock && device_ns() <= start + DURATION_NS;)
            continue;
        event->end_ns = device_ns();
        event->status = status;
        release_event(event);
    }
}

static cl_int finish(cl_command_queue queue)
{
    end_commands(CL_COMPLETE);
    return CL_SUCCESS;
}

/* NOLINTEND(misc-unused-parameters) */

static cl_icd_dispatch cl = {
    .clGetDeviceInfo = get_device_info,
    .clCreateCommandQueue = create_queue,
    .clReleaseCommandQueue = release_queue,
    .clGetCommandQueueInfo = get_queue_info,
    .clEnqueueWriteBuffer = write_buffer,
    .clRetainEvent = retain_event,
    .clReleaseEvent = release_event,
    .clGetEventInfo = get_event_info,
    .clGetEventProfilingInfo = get_profiling_info,
    .clFinish = finish,
};

/* As a real loader, it skips a file that it cannot load. */
static void load_layers(void)
{
    const char *variable = getenv("OPENCL_LAYERS");
    char paths[8192];
    snprintf(paths, sizeof(paths), "%s", variable ? variable : "");
    for (const char *path = strtok(paths, ":"); path; path = strtok(NULL, ":")) {
        void *layer = dlopen(path, RTLD_LAZY);
        const cl_icd_dispatch *hooks;
        cl_uint count;
        if (!layer || ((pfn_clInitLayer)dlsym(layer, "clInitLayer"))(sizeof(cl) / sizeof(void *),
                                                                     &cl, &count, &hooks))
            continue;
        for (cl_uint i = 0; i < count; i++) {
            if (((void *const *)hooks)[i])
                ((void **)&cl)[i] = ((void *const *)hooks)[i];
        }
    }
}

static void enqueue(cl_event *event)
{
    cl.clEnqueueWriteBuffer(&the_queue, NULL, CL_FALSE, 0, 4096, NULL, 0, NULL, event);
}

static void print_references(cl_event event)
{
    cl_uint of_queue, of_event;
    cl.clGetCommandQueueInfo(&the_queue, CL_QUEUE_REFERENCE_COUNT, 4, &of_queue, NULL);
    cl.clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, 4, &of_event, NULL);
    printf("%u %u\n", of_queue, of_event);
}

static void count_references(void)
{
    cl_event event;
    enqueue(NULL);
    enqueue(&event);
    print_references(event);
    cl.clFinish(&the_queue);
    print_references(event);
    cl.clReleaseEvent(event);
    enqueue(NULL);
    cl.clFinish(&the_queue);
    cl.clReleaseCommandQueue(&the_queue);
    printf("%u\n", (unsigned)the_queue.references);
}

int main(int argc, char **argv)
{
    const char *scene = argc == 2 ? argv[1] : "";
    refuses_profiling = strcmp(scene, "refuses_profiling") == 0;
    has_stuck_clock = strcmp(scene, "stuck_clock") == 0;
    load_layers();
    if (!cl.clCreateCommandQueue(NULL, NULL, 0, NULL))
        return 1;
    if (strcmp(scene, "references") == 0) {
        count_references();
        return 0;
    }

    for (size_t i = strcmp(scene, "deep_queue") == 0 ? 19999 : 1; i; i--)
        enqueue(NULL);
    /* A wait takes no sample of the thread's times within 2 ms of the last one. */
    usleep(3000);
    if (strcmp(scene, "hang") == 0)
        getchar();
    if (strcmp(scene, "failure") == 0)
        end_commands(CL_OUT_OF_RESOURCES);
    cl.clFinish(&the_queue);
    if (has_stuck_clock) {
        cl.clGetCommandQueueInfo(&the_queue, CL_QUEUE_REFERENCE_COUNT, 4, &(cl_uint){0}, NULL);
        usleep(60000);
    }
    enqueue(NULL);
    if (strcmp(scene, "exit_in_flight") != 0)
        cl.clFinish(&the_queue);
    return 0;
}
