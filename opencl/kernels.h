/* The names and hashes of the program's kernels. Thread safe. Keeps errno. */
#pragma once

#include "command.h"

/* Call inside the scope of a build, compile or link that has begun, with the options as they were
 * given. Adds the program's hash and its kernels' names to that scope. */
void ut_cl_program_built(cl_program program, const char *options);

/* The same for a program that was linked from `count` others. */
void ut_cl_program_linked(cl_program program, const char *options, cl_uint count,
                          const cl_program *parts);

void ut_cl_kernels_created(const cl_kernel *kernels, cl_uint count);

/* Never NULL: a kernel that is unknown, as when memory has run out, is called "kernel". */
const struct ut_cl_kernel *ut_cl_kernel_find(cl_kernel handle);
