/* The workload's OpenCL side. It loads the library itself, so that utrace starts without it. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/hash.h"
#include "doctor/workload.h"

/* clang-format off */
#define FUNCTIONS(F)                                                                              \
    F(BuildProgram) F(CreateBuffer) F(CreateCommandQueue) F(CreateContext) F(CreateKernel)        \
    F(CreateProgramWithSource) F(EnqueueNDRangeKernel) F(EnqueueReadBuffer) F(EnqueueWriteBuffer) \
    F(Finish) F(GetDeviceIDs) F(GetDeviceInfo) F(GetEventProfilingInfo) F(GetPlatformIDs)         \
    F(ReleaseCommandQueue) F(ReleaseContext) F(ReleaseEvent) F(ReleaseKernel) F(ReleaseMemObject) \
    F(ReleaseProgram) F(SetKernelArg)
/* clang-format on */

#define CALL(function, ...) check(cl.function(__VA_ARGS__), "cl" #function)
#define CREATE(result, function, ...)                \
    do {                                             \
        cl_int error;                                \
        (result) = cl.function(__VA_ARGS__, &error); \
        check(error, "cl" #function);                \
    } while (0)

enum {
    MAX_PLATFORMS = 16,
    MAX_DEVICES = 32,
    GROUP_SIZE = 64,
};

/* It does the same as the shader in vulkan_shader.h. */
static const char *source = "kernel void churn(global uint *words)\n"
                            "{\n"
                            "    uint value = get_global_id(0);\n"
                            "    for (uint i = 0; i < 255; i++)\n"
                            "        value = (value ^ (value >> 24)) * 0x2c1b3c6du + i;\n"
                            "    if ((value & 255) == 0)\n"
                            "        atomic_add(&words[value >> 24], value);\n"
                            "}\n";

static const uint32_t zeros[UT_DOCTOR_RESULT_WORDS];

static struct {
#define DECLARE(name) __typeof__(cl##name) *(name);
    FUNCTIONS(DECLARE)
    cl_device_id devices[MAX_DEVICES];
    cl_context context;
    /* The first has no profiling, as in most programs, so that the layer has to switch it on. */
    cl_command_queue queue, clock_queue;
    cl_mem results, scratch;
    cl_program program;
    cl_kernel kernel;
} cl;

static void check(cl_int result, const char *function)
{
    if (result != CL_SUCCESS)
        ut_doctor_stop("%s failed with error %d", function, result);
}

static uint32_t load(void)
{
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW);
#define FIND(name)                                           \
    if (!library || !(cl.name = dlsym(library, "cl" #name))) \
        ut_doctor_stop("cannot load OpenCL: %s", dlerror());
    FUNCTIONS(FIND)

    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0, count = 0;
    if (cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) || !platform_count)
        ut_doctor_stop("no OpenCL driver is installed");
    for (cl_uint i = 0; i < UT_MIN(platform_count, MAX_PLATFORMS) && count < MAX_DEVICES; i++) {
        cl_uint found;
        if (cl.GetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_DEVICES - count,
                            cl.devices + count, &found) == CL_SUCCESS)
            count = UT_MIN(count + found, MAX_DEVICES);
    }
    return count;
}

static void describe(cl_device_id id, struct ut_doctor_device *device)
{
    char vendor[128] = "", driver[128] = "", version[200] = "";
    cl.GetDeviceInfo(id, CL_DEVICE_NAME, sizeof(device->name), device->name, NULL);
    cl.GetDeviceInfo(id, CL_DEVICE_VENDOR, sizeof(vendor), vendor, NULL);
    cl.GetDeviceInfo(id, CL_DRIVER_VERSION, sizeof(driver), driver, NULL);
    cl.GetDeviceInfo(id, CL_DEVICE_VERSION, sizeof(version), version, NULL);
    snprintf(device->driver, sizeof(device->driver), "%s, driver %s; %s", vendor, driver, version);
    device->tick_ns = 1;
    device->tick_bits = 64;
}

static void open_device(uint32_t index, struct ut_doctor_device *device)
{
    cl_device_id id = cl.devices[index];
    describe(id, device);
    CREATE(cl.context, CreateContext, NULL, 1, &id, NULL, NULL);
    CREATE(cl.queue, CreateCommandQueue, cl.context, id, 0);
    CREATE(cl.results, CreateBuffer, cl.context, CL_MEM_COPY_HOST_PTR, sizeof(zeros),
           (void *)zeros);
    CREATE(cl.scratch, CreateBuffer, cl.context, 0, sizeof(zeros), NULL);
    CREATE(cl.clock_queue, CreateCommandQueue, cl.context, id, CL_QUEUE_PROFILING_ENABLE);
    CREATE(cl.program, CreateProgramWithSource, cl.context, 1, &source, NULL);
    CALL(BuildProgram, cl.program, 1, &id, "", NULL, NULL);
    CREATE(cl.kernel, CreateKernel, cl.program, "churn");
    CALL(SetKernelArg, cl.kernel, 0, sizeof(cl_mem), &cl.results);
}

static struct ut_doctor_submit dispatch(const uint32_t *sizes, size_t count)
{
    struct ut_doctor_submit submit = {.from_ns = ut_boot_ns()};
    for (size_t i = 0; i < count; i++) {
        const size_t local_size = GROUP_SIZE, global_size = sizes[i] * local_size;
        CALL(EnqueueNDRangeKernel, cl.queue, cl.kernel, 1, NULL, &global_size, &local_size, 0, NULL,
             NULL);
    }
    CALL(Finish, cl.queue);
    submit.until_ns = ut_boot_ns();
    return submit;
}

/* Some drivers give a marker no times, so a small write is timed. */
static struct ut_doctor_submit read_clock(uint64_t *ticks)
{
    cl_event event;
    struct ut_doctor_submit submit = {.from_ns = ut_boot_ns()};
    CALL(EnqueueWriteBuffer, cl.clock_queue, cl.scratch, CL_FALSE, 0, sizeof(zeros), zeros, 0, NULL,
         &event);
    CALL(Finish, cl.clock_queue);
    submit.until_ns = ut_boot_ns();
    CALL(GetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, sizeof(*ticks), ticks, NULL);
    CALL(ReleaseEvent, event);
    return submit;
}

static uint64_t take_results(void)
{
    uint32_t words[UT_DOCTOR_RESULT_WORDS];
    CALL(EnqueueReadBuffer, cl.queue, cl.results, CL_TRUE, 0, sizeof(words), words, 0, NULL, NULL);
    CALL(EnqueueWriteBuffer, cl.queue, cl.results, CL_TRUE, 0, sizeof(zeros), zeros, 0, NULL, NULL);
    return ut_hash_bytes(words, sizeof(words), 0);
}

static void close_device(void)
{
    cl.ReleaseKernel(cl.kernel);
    cl.ReleaseProgram(cl.program);
    cl.ReleaseMemObject(cl.results);
    cl.ReleaseMemObject(cl.scratch);
    cl.ReleaseCommandQueue(cl.clock_queue);
    cl.ReleaseCommandQueue(cl.queue);
    cl.ReleaseContext(cl.context);
}

const struct ut_doctor_api ut_doctor_opencl = {
    .name = "OpenCL",
    .load = load,
    .open = open_device,
    .dispatch = dispatch,
    .read_clock = read_clock,
    .take_results = take_results,
    .close = close_device,
};
