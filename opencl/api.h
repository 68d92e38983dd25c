/* OpenCL's declarations, and the functions that the layer passes calls on to. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

/* The next layer's functions, or the loader's. Constant once the loader has initialised the layer.
 */
extern cl_icd_dispatch ut_cl_next __attribute__((visibility("hidden")));

/* Answers a clGet*Info() call with a copy of `value`, by OpenCL's rules for its last three
 * parameters. */
cl_int ut_cl_answer(const void *value, size_t size, size_t room, void *destination,
                    size_t *size_ret);
