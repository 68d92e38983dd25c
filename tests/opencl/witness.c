/* A second layer, which stands in for a program that times its own kernels. It prints each one's
 * name and duration on standard error. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_layer.h>
#include <inttypes.h>
#include <stdio.h>

static const cl_icd_dispatch *next;

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties flags, cl_int *error)
{
    return next->clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, error);
}

static cl_int run_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                         const size_t *offset, const size_t *global_size, const size_t *local_size,
                         cl_uint wait_count, const cl_event *waits, cl_event *programs_event)
{
    cl_event event;
    const cl_int result = next->clEnqueueNDRangeKernel(
        queue, kernel, dimensions, offset, global_size, local_size, wait_count, waits, &event);
    if (result != CL_SUCCESS)
        return result;
    char name[256] = "";
    cl_ulong start = 0, end = 0;
    next->clWaitForEvents(1, &event);
    next->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof(name), name, NULL);
    next->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof(start), &start, NULL);
    next->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(end), &end, NULL);
    fprintf(stderr, "witness: %s %" PRIu64 "\n", name, end - start);
    if (programs_event)
        *programs_event = event;
    else
        next->clReleaseEvent(event);
    return CL_SUCCESS;
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret)
{
    if (param_name != CL_LAYER_API_VERSION || param_value_size != sizeof(cl_layer_api_version))
        return CL_INVALID_VALUE;
    *(cl_layer_api_version *)param_value = CL_LAYER_API_VERSION_100;
    if (param_value_size_ret)
        *param_value_size_ret = param_value_size;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    static const cl_icd_dispatch hooks = {.clCreateCommandQueue = create_queue,
                                          .clEnqueueNDRangeKernel = run_kernel};
    const cl_uint count = sizeof(hooks) / sizeof(void *);
    next = target_dispatch;
    *num_entries_ret = num_entries < count ? num_entries : count;
    *layer_dispatch_ret = &hooks;
    return CL_SUCCESS;
}
