/* OpenCL under the layer, against a program that profiles the same commands itself.
 *
 * Both run in one process, in alternate rounds. The loader is given no layer. The baseline calls
 * the loader, and the other side a table with the layer on top of the loader's functions. The
 * arguments are the layer's file and the utrace command. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

/* clang-format off */
#define FUNCTIONS(F)                                                                              \
    F(clBuildProgram) F(clCreateCommandQueue) F(clCreateKernel) F(clEnqueueNDRangeKernel)         \
    F(clEnqueueReadBuffer) F(clEnqueueWriteBuffer) F(clFinish) F(clGetDeviceInfo)                 \
    F(clGetEventInfo) F(clGetEventProfilingInfo) F(clGetKernelInfo) F(clGetMemObjectInfo)         \
    F(clGetProgramInfo) F(clReleaseEvent) F(clRetainEvent) F(clSetKernelArg)
/* clang-format on */

enum {
    KERNELS = 8,
    ITEMS = 16384,
    FRAMES_IN_ROUND = 10,
    ENQUEUES_IN_ROUND = 500,
    CALLS_IN_ROUND = 200000,
};

#define TRACE "cl_overhead.pftrace"
#define BUDGET 1.03
#define UNTIMED_BUDGET_NS 5

static const char *source =
    "kernel void churn(global uint *data) {\n"
    "    uint value = data[get_global_id(0)];\n"
    "    for (uint i = 0; i < 16; i++) value = (value ^ value >> 7) * 2654435761u + i;\n"
    "    data[get_global_id(0)] = value;\n"
    "}\n";

struct side {
    cl_icd_dispatch cl;
    bool profiles_itself;
    cl_command_queue queue;
    cl_kernel kernel;
    cl_event gate;
};

static cl_context context;
static cl_mem buffer;
static cl_uint host[ITEMS];

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "cl_overhead: %s\n", what);
    exit(EXIT_FAILURE);
}

static void add_layer(cl_icd_dispatch *cl, const char *path)
{
    void *layer = dlopen(path, RTLD_NOW);
    const cl_icd_dispatch *hooks;
    cl_uint count;
    require(layer, "cannot load the layer");
    const pfn_clInitLayer init = (pfn_clInitLayer)dlsym(layer, "clInitLayer");
    require(init(sizeof(*cl) / sizeof(void *), cl, &count, &hooks) == CL_SUCCESS,
            "the layer refuses the loader");
#define HOOK(name) cl->name = hooks->name ? hooks->name : cl->name;
    FUNCTIONS(HOOK)
}

static void open_side(struct side *side, cl_device_id device)
{
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    require(side->cl.clBuildProgram(program, 0, NULL, "", NULL, NULL) == CL_SUCCESS,
            "cannot build the kernel");
    side->kernel = side->cl.clCreateKernel(program, "churn", NULL);
    side->cl.clSetKernelArg(side->kernel, 0, sizeof(cl_mem), &buffer);
    side->queue = side->cl.clCreateCommandQueue(
        context, device, side->profiles_itself ? CL_QUEUE_PROFILING_ENABLE : 0, NULL);
}

static void run_frames(void *data, long frames)
{
    const struct side *side = data;
    const cl_icd_dispatch *cl = &side->cl;
    while (frames--) {
        cl_event events[KERNELS + 2], *next = events;
#define EVENT (side->profiles_itself ? next++ : NULL)
        cl->clEnqueueWriteBuffer(side->queue, buffer, CL_FALSE, 0, sizeof(host), host, 0, NULL,
                                 EVENT);
        for (int i = 0; i < KERNELS; i++)
            cl->clEnqueueNDRangeKernel(side->queue, side->kernel, 1, NULL, &(size_t){ITEMS}, NULL,
                                       0, NULL, EVENT);
        cl->clEnqueueReadBuffer(side->queue, buffer, CL_TRUE, 0, sizeof(host), host, 0, NULL,
                                EVENT);
        for (const cl_event *event = events; event < next; event++) {
            cl_ulong time;
            cl->clGetEventProfilingInfo(*event, CL_PROFILING_COMMAND_START, sizeof(time), &time,
                                        NULL);
            cl->clGetEventProfilingInfo(*event, CL_PROFILING_COMMAND_END, sizeof(time), &time,
                                        NULL);
            cl->clReleaseEvent(*event);
        }
    }
}

/* The kernels wait for a user event, so that only the calls are timed. */
static void enqueue_kernels(void *data, long count)
{
    struct side *side = data;
    side->gate = clCreateUserEvent(context, NULL);
    for (long i = 0; i < count; i++)
        side->cl.clEnqueueNDRangeKernel(side->queue, side->kernel, 1, NULL, &(size_t){1}, NULL, !i,
                                        i ? NULL : &side->gate, NULL);
}

static void finish_kernels(void *data)
{
    const struct side *side = data;
    clSetUserEventStatus(side->gate, CL_COMPLETE);
    side->cl.clFinish(side->queue);
    clReleaseEvent(side->gate);
}

/* Most calls that are not timed have no hook at all. This one has, for the reference count. */
static void query_buffer(void *data, long count)
{
    const struct side *side = data;
    for (size_t size; count--;)
        side->cl.clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof(size), &size, NULL);
}

static void measure(const void *layer_path)
{
    unsetenv("OPENCL_LAYERS");
    setenv("UTRACE_PFTRACE", TRACE, true);
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device = NULL;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16 && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    require(device, "there is no OpenCL device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    buffer = clCreateBuffer(context, 0, sizeof(host), NULL, NULL);

#define FROM_LOADER(name) .name = (name),
    struct side baseline = {{FUNCTIONS(FROM_LOADER)}, .profiles_itself = true};
    struct side ours = {.cl = baseline.cl};
    add_layer(&ours.cl, layer_path);
    open_side(&baseline, device);
    open_side(&ours, device);

    struct bench_result result =
        bench_compare((struct bench_work){run_frames, NULL, &ours},
                      (struct bench_work){run_frames, NULL, &baseline}, FRAMES_IN_ROUND);
    bench_row("OpenCL: a frame, against a program that takes the same timestamps",
              result.ours / 1e3, result.baseline / 1e3, "us", BUDGET);
    result = bench_compare((struct bench_work){enqueue_kernels, finish_kernels, &ours},
                           (struct bench_work){enqueue_kernels, finish_kernels, &baseline},
                           ENQUEUES_IN_ROUND);
    bench_row("OpenCL: enqueuing one kernel, against no layer", result.ours, result.baseline, "ns",
              BENCH_NO_BUDGET);
    result = bench_compare((struct bench_work){query_buffer, NULL, &ours},
                           (struct bench_work){query_buffer, NULL, &baseline}, CALLS_IN_ROUND);
    bench_row_at_most("OpenCL: added to a call that is not timed", result.ours - result.baseline,
                      "ns", UNTIMED_BUDGET_NS);
}

int main(int argc, char **argv)
{
    require(argc == 3, "the arguments are the layer and the utrace command");
    bench_in_child(measure, argv[1]);
    setenv("UTRACE_COMMAND", argv[2], true);
    /* NOLINTNEXTLINE(cert-env33-c): the command line is a constant. */
    require(system("\"$UTRACE_COMMAND\" report --json " TRACE " | grep -q '\"churn\"'") == 0,
            "the trace lacks the kernels");
    return remove(TRACE) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
