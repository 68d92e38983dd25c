/* Loads OpenCL by hand, fills a buffer and unloads OpenCL again, twice over. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <unistd.h>

#define CALL(function, ...) ((__typeof__(&(function)))dlsym(library, #function))(__VA_ARGS__)

static cl_int fill(void *library)
{
    cl_platform_id platform;
    cl_device_id device;
    CALL(clGetPlatformIDs, 1, &platform, NULL);
    CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = CALL(clCreateContext, NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = CALL(clCreateCommandQueue, context, device, 0, NULL);
    cl_mem buffer = CALL(clCreateBuffer, context, 0, 64, NULL, NULL);
    CALL(clEnqueueFillBuffer, queue, buffer, &(char){1}, 1, 0, 64, 0, NULL, NULL);
    return CALL(clFinish, queue);
}

int main(void)
{
    for (int i = 0; i < 2; i++) {
        void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
        if (!library || fill(library) != CL_SUCCESS)
            return 1;
        dlclose(library);
        usleep(50000);
    }
    return 0;
}
