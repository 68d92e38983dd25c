/* OpenCL programs for a real driver. The argument names one. They know nothing of utrace. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(call) check(call, __LINE__)
#define WORDS 4096
#define BYTES (WORDS * sizeof(cl_uint))
#define GROUP 64

static const char *source =
    "kernel void add(global uint *data) { data[get_global_id(0)] += STEP; }\n"
    "uint churn(uint x, uint n) { while (n--) x = (x ^ x >> 7) * 2654435761u + 1; return x; }\n"
    "kernel void light(global uint *data) { data[0] = churn(data[0], 50000); }\n"
    "kernel void heavy(global uint *data) { data[0] = churn(data[0], 200000); }\n";

static cl_device_id devices[2];
static cl_uint device_count;
static cl_context context;
static cl_program program;
static cl_kernel add;
static cl_mem buffer;
static cl_uint host[WORDS];

static void check(cl_int result, int line)
{
    if (result == CL_SUCCESS)
        return;
    fprintf(stderr, "line %d: OpenCL error %d\n", line, result);
    exit(1);
}

static cl_program create_program(const char *options)
{
    cl_program created = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(created, 0, NULL, options, NULL, NULL));
    return created;
}

static cl_mem create_buffer(void)
{
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, host, NULL);
}

static cl_kernel create_kernel(cl_program from, const char *name, cl_mem data)
{
    cl_kernel kernel = clCreateKernel(from, name, NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &data));
    return kernel;
}

static cl_command_queue create_queue(cl_command_queue_properties flags)
{
    return clCreateCommandQueue(context, devices[0], flags, NULL);
}

/* `gate` and `event` may be NULL. */
static void launch(cl_command_queue queue, cl_kernel kernel, cl_event gate, cl_event *event)
{
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){WORDS}, &(size_t){GROUP},
                                 gate != NULL, gate ? &gate : NULL, event));
}

static void print_first_word(cl_command_queue queue)
{
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, host, 0, NULL, NULL));
    printf("%u\n", host[0]);
}

static void release_all(cl_command_queue queue)
{
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clReleaseKernel(add));
    CHECK(clReleaseProgram(program));
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseContext(context));
}

static void basic(void)
{
    cl_command_queue queue = create_queue(0);
    for (int i = 0; i < 3; i++)
        launch(queue, add, NULL, NULL);
    CHECK(clFinish(queue));
    print_first_word(queue);
    release_all(queue);
}

static void write_first(void)
{
    cl_command_queue queue = create_queue(0);
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    launch(queue, add, NULL, NULL);
    print_first_word(queue);
}

static void CL_CALLBACK do_nothing(void *arguments)
{
    (void)arguments;
}

static void enqueue_buffer_commands(cl_command_queue queue)
{
    const size_t zero[3] = {0}, rect[3] = {16, 4, 2};
    cl_mem other = create_buffer();
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 1000, host, 0, NULL, NULL));
    CHECK(clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, zero, zero, rect, 0, 0, 0, 0, host, 0,
                                   NULL, NULL));
    CHECK(clEnqueueFillBuffer(queue, other, &(cl_uint){7}, 4, 0, 2000, 0, NULL, NULL));
    CHECK(clEnqueueCopyBuffer(queue, other, buffer, 0, 0, 3000, 0, NULL, NULL));
    CHECK(
        clEnqueueCopyBufferRect(queue, other, buffer, zero, zero, rect, 0, 0, 0, 0, 0, NULL, NULL));
    CHECK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, zero, zero, rect, 0, 0, 0, 0, host, 0,
                                  NULL, NULL));
    void *mapped =
        clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 500, 0, NULL, NULL, NULL);
    CHECK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
    CHECK(clEnqueueMigrateMemObjects(queue, 1, &other, 0, 0, NULL, NULL));
    CHECK(clReleaseMemObject(other));
}

static void enqueue_image_commands(cl_command_queue queue)
{
    const size_t zero[3] = {0}, region[3] = {16, 8, 1};
    const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    const cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 32, .image_height = 32};
    cl_mem a = clCreateImage(context, 0, &format, &shape, NULL, NULL);
    cl_mem b = clCreateImage(context, 0, &format, &shape, NULL, NULL);
    size_t pitch;
    CHECK(clEnqueueWriteImage(queue, a, CL_TRUE, zero, region, 0, 0, host, 0, NULL, NULL));
    CHECK(clEnqueueFillImage(queue, b, (float[4]){0}, zero, region, 0, NULL, NULL));
    CHECK(clEnqueueCopyImage(queue, a, b, zero, zero, region, 0, NULL, NULL));
    CHECK(clEnqueueCopyImageToBuffer(queue, b, buffer, zero, region, 0, 0, NULL, NULL));
    CHECK(clEnqueueCopyBufferToImage(queue, buffer, a, 0, zero, region, 0, NULL, NULL));
    CHECK(clEnqueueReadImage(queue, a, CL_TRUE, zero, region, 0, 0, host, 0, NULL, NULL));
    void *mapped = clEnqueueMapImage(queue, a, CL_TRUE, CL_MAP_READ, zero, region, &pitch, NULL, 0,
                                     NULL, NULL, NULL);
    CHECK(clEnqueueUnmapMemObject(queue, a, mapped, 0, NULL, NULL));
}

static void enqueue_svm_commands(cl_command_queue queue)
{
    char *memory = clSVMAlloc(context, CL_MEM_READ_WRITE, 1024, 0);
    CHECK(clEnqueueSVMMemFill(queue, memory, &(char){1}, 1, 256, 0, NULL, NULL));
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, memory + 512, memory, 64, 0, NULL, NULL));
}

static void commands(void)
{
    cl_command_queue queue = create_queue(0);
    enqueue_buffer_commands(queue);
    enqueue_image_commands(queue);
    enqueue_svm_commands(queue);
    launch(queue, add, NULL, NULL);
    CHECK(clEnqueueNDRangeKernel(queue, add, 2, NULL, (size_t[]){2, 1}, NULL, 0, NULL, NULL));
    CHECK(clEnqueueTask(queue, add, 0, NULL, NULL));
    CHECK(clEnqueueNativeKernel(queue, do_nothing, host, 4, 0, NULL, NULL, 0, NULL, NULL));
    CHECK(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
    print_first_word(queue);

    /* Calls that fail get no range, and keep their errors. */
    printf("%d ", clEnqueueReadBuffer(queue, buffer, CL_TRUE, BYTES, 4, host, 0, NULL, NULL));
    printf("%d ", clEnqueueNDRangeKernel(queue, add, 7, NULL, NULL, NULL, 0, NULL, NULL));
    printf("%d\n", clEnqueueReadImage(NULL, NULL, CL_TRUE, NULL, NULL, 0, 0, NULL, 0, NULL, NULL));
}

static void launch_and_release(cl_command_queue queue, cl_kernel kernel)
{
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    CHECK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    CHECK(clReleaseKernel(kernel));
}

static void kernels(void)
{
    cl_command_queue queue = create_queue(0);
    cl_kernel all[3];
    CHECK(clCreateKernelsInProgram(program, 3, all, NULL));
    for (int i = 0; i < 3; i++)
        launch_and_release(queue, all[i]);
    launch_and_release(queue, clCloneKernel(add, NULL));
    launch_and_release(queue, clCreateKernel(create_program("-DSTEP=2"), "add", NULL));

    cl_program part = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(clCompileProgram(part, 0, NULL, "-DSTEP=3", 0, NULL, NULL, NULL, NULL));
    cl_program linked = clLinkProgram(context, 0, NULL, NULL, 1, &part, NULL, NULL, NULL);
    launch_and_release(queue, clCreateKernel(linked, "add", NULL));
    CHECK(clFinish(queue));
}

static void describe_queue(cl_command_queue queue)
{
    cl_command_queue_properties flags;
    cl_queue_properties list[8];
    size_t size;
    CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof(flags), &flags, NULL));
    CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof(list), list, &size));
    printf("flags %" PRIu64 ", list", flags);
    for (size_t i = 0; i < size / sizeof(list[0]); i++)
        printf(" %" PRIx64, list[i]);

    /* While the command cannot start, the driver leaves the counts alone. */
    cl_event gate = clCreateUserEvent(context, NULL), event;
    cl_uint of_event, of_queue;
    launch(queue, add, gate, &event);
    CHECK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof(cl_uint), &of_event, NULL));
    CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof(cl_uint), &of_queue, NULL));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
    CHECK(clReleaseCommandQueue(queue));
    cl_ulong time;
    printf(", references %u %u, profiling %d\n", of_event, of_queue,
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(time), &time, NULL));
    CHECK(clReleaseEvent(event));
    CHECK(clReleaseEvent(gate));
}

static void appearance(void)
{
    const cl_queue_properties *lists[] = {
        NULL,
        (cl_queue_properties[]){0},
        (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0},
        (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0},
    };
    for (size_t i = 0; i < sizeof(lists) / sizeof(lists[0]); i++)
        describe_queue(clCreateCommandQueueWithProperties(context, devices[0], lists[i], NULL));
    describe_queue(create_queue(0));
    describe_queue(create_queue(CL_QUEUE_PROFILING_ENABLE));

    cl_int error;
    clCreateCommandQueueWithProperties(context, devices[0], (cl_queue_properties[]){1, 1, 0},
                                       &error);
    printf("error %d\n", error);
}

/* The first command runs last, and none of the others waits for it. */
static void out_of_order(void)
{
    cl_command_queue queue = create_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = clCreateUserEvent(context, NULL), events[20];
    launch(queue, add, gate, NULL);
    for (int i = 0; i < 20; i++) {
        cl_kernel kernel = create_kernel(program, i % 2 ? "light" : "heavy", create_buffer());
        CHECK(clEnqueueTask(queue, kernel, 0, NULL, &events[i]));
    }
    CHECK(clWaitForEvents(20, events));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
}

static void several_devices(void)
{
    for (cl_uint device = 0; device < device_count; device++) {
        for (cl_uint i = 0; i <= device; i++) {
            cl_command_queue queue = clCreateCommandQueue(context, devices[device], 0, NULL);
            for (cl_uint j = 0; j <= device + i; j++)
                launch(queue, add, NULL, NULL);
            CHECK(clFinish(queue));
        }
    }
}

static void late_user_event(void)
{
    cl_command_queue queue = create_queue(0);
    cl_event gate = clCreateUserEvent(context, NULL);
    launch(queue, add, gate, NULL);
    launch(queue, add, NULL, NULL);
    CHECK(clFlush(queue));
    usleep(1500000);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    print_first_word(queue);
}

static void unset_user_event(void)
{
    cl_command_queue queue = create_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event event;
    CHECK(clEnqueueFillBuffer(queue, create_buffer(), &(cl_uint){0}, 4, 0, 4, 1,
                              (cl_event[]){clCreateUserEvent(context, NULL)}, NULL));
    launch(queue, add, NULL, &event);
    CHECK(clWaitForEvents(1, &event));
}

static void polling(void)
{
    cl_command_queue queue = create_queue(0);
    cl_event gate = clCreateUserEvent(context, NULL), event;
    launch(queue, add, gate, &event);
    cl_int status;
    for (int i = 0; i < 1000; i++)
        CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status,
                             NULL));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
}

static cl_command_queue queue_at_exit;

static void work_at_exit(void)
{
    launch(queue_at_exit, add, NULL, NULL);
    CHECK(clFinish(queue_at_exit));
}

/* The handler runs after the layer's own. */
static void no_release(void)
{
    atexit(work_at_exit);
    queue_at_exit = create_queue(0);
    for (int i = 0; i < 50; i++)
        launch(queue_at_exit, add, NULL, &(cl_event){0});
    CHECK(clFinish(queue_at_exit));
}

static void released_in_flight(void)
{
    cl_command_queue queue = create_queue(0);
    cl_event gate = clCreateUserEvent(context, NULL), last;
    launch(queue, add, gate, NULL);
    launch(queue, add, NULL, &last);
    release_all(queue);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clWaitForEvents(1, &last));
}

static void many_queues(void)
{
    for (int i = 0; i < 200; i++) {
        cl_command_queue queue = create_queue(i % 2 ? CL_QUEUE_PROFILING_ENABLE : 0);
        launch(queue, add, NULL, NULL);
        CHECK(clFinish(queue));
        CHECK(clReleaseCommandQueue(queue));
    }
}

static void *launch_many(void *queue)
{
    cl_kernel kernel = create_kernel(program, "add", buffer);
    for (int i = 0; i < 250; i++)
        launch(queue, kernel, NULL, NULL);
    CHECK(clFinish(queue));
    return NULL;
}

static void threads(void)
{
    cl_command_queue queue = create_queue(0);
    pthread_t all[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, launch_many, queue);
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
    print_first_word(queue);
}

static void forking(void)
{
    cl_command_queue queue = create_queue(0);
    cl_event gate = clCreateUserEvent(context, NULL);
    launch(queue, add, gate, NULL);
    const pid_t child = fork();
    if (child == 0)
        exit(0);
    int status;
    CHECK(waitpid(child, &status, 0) == child ? status : -1);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    print_first_word(queue);
}

/* Prints each kernel's duration by the program's own event. */
static void scaling(void)
{
    cl_command_queue queue = create_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_kernel both[] = {create_kernel(program, "light", buffer),
                        create_kernel(program, "heavy", buffer)};
    for (int i = 0; i < 200; i++) {
        cl_event event;
        cl_ulong start, end;
        CHECK(clEnqueueTask(queue, both[i % 2], 0, NULL, &event));
        CHECK(clWaitForEvents(1, &event));
        CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, 8, &start, NULL));
        CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &end, NULL));
        CHECK(clReleaseEvent(event));
        printf("%" PRIu64 "\n", end - start);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {
#define SCENE(name) {#name, name}
        SCENE(basic),           SCENE(write_first),     SCENE(commands),
        SCENE(kernels),         SCENE(appearance),      SCENE(out_of_order),
        SCENE(several_devices), SCENE(late_user_event), SCENE(unset_user_event),
        SCENE(polling),         SCENE(no_release),      SCENE(released_in_flight),
        SCENE(many_queues),     SCENE(threads),         SCENE(forking),
        SCENE(scaling),
    };
    cl_platform_id platform;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &device_count));
    context = clCreateContext(NULL, device_count, devices, NULL, NULL, NULL);
    program = create_program("-DSTEP=1");
    buffer = create_buffer();
    add = create_kernel(program, "add", buffer);
    for (size_t i = 0; argc == 2 && i < sizeof(scenes) / sizeof(scenes[0]); i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].run();
            return 0;
        }
    }
    return 2;
}
