#include "kernels.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <utrace/cpu.h>

#include "base/hash.h"
#include "base/keep_errno.h"
#include "base/lifecycle.h"
#include "interpose/objects.h"
#include "interpose/shader_files.h"

/* Releases are not hooked, so they cost nothing. An entry stays until its handle is used again. */
static struct ut_objects program_hashes = {.lock = PTHREAD_RWLOCK_INITIALIZER};
static struct ut_objects kernel_handles = {.lock = PTHREAD_RWLOCK_INITIALIZER};

/* Each distinct struct ut_cl_kernel, by its hash. */
static struct ut_objects distinct_kernels = {.lock = PTHREAD_RWLOCK_INITIALIZER};
static pthread_mutex_t distinct_kernels_lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t key_of(const void *handle)
{
    return (uintptr_t)handle;
}

/* Returns memory for the caller to free, with a NUL after `*size` bytes; NULL if it is empty. */
static char *program_info(cl_program program, cl_program_info name, size_t *size)
{
    if (ut_cl_next.clGetProgramInfo(program, name, 0, NULL, size) != CL_SUCCESS || *size <= 1)
        return NULL;
    char *value = calloc(1, *size + 1);
    if (value && ut_cl_next.clGetProgramInfo(program, name, *size, value, NULL) == CL_SUCCESS)
        return value;
    free(value);
    return NULL;
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return ut_hash_bytes(text ? text : "", text ? strlen(text) : 0, seed);
}

static uint64_t hash_of_program(cl_program program)
{
    const uint64_t *hash = ut_objects_find(&program_hashes, key_of(program));
    return hash ? *hash : 0;
}

static void set_hash(cl_program program, uint64_t hash)
{
    ut_objects_add(&program_hashes, key_of(program), &hash, sizeof(hash));
    size_t size;
    char *names = program_info(program, CL_PROGRAM_KERNEL_NAMES, &size);
    for (char *at = names; at && (at = strchr(at, ';'));)
        *at = '+';
    U_TRACE_SCOPE_RESULT(U_TRACE_ID("shader", hash),
                         U_TRACE_TEXT("shader_name", names ? names : ""));
    free(names);

    /* A driver's compiler adds exit handlers as it first runs. The wait for the last commands has
     * to come before those, since they may still need the compiler. */
    static atomic_bool has_built;
    if (!atomic_exchange(&has_built, true))
        ut_lifecycle_schedule_exit();
}

/* A program that was made from a binary has no code to ask for, and gets the hash 0. */
void ut_cl_program_built(cl_program program, const char *options)
{
    UT_KEEP_ERRNO;
    size_t size = 0;
    char *source = program_info(program, CL_PROGRAM_SOURCE, &size);
    char *code = source ? source : program_info(program, CL_PROGRAM_IL, &size);
    size = source ? strlen(source) : size;
    const uint64_t hash = code ? hash_text(options, ut_hash_bytes(code, size, 0)) : 0;
    if (code)
        ut_shader_files_save(hash, source ? "cl" : "spv", code, size);
    free(code);
    set_hash(program, hash);
}

void ut_cl_program_linked(cl_program program, const char *options, cl_uint count,
                          const cl_program *parts)
{
    UT_KEEP_ERRNO;
    uint64_t sum = 0;
    for (cl_uint i = 0; i < count; i++)
        sum += hash_of_program(parts[i]);
    const uint64_t hash = sum ? hash_text(options, sum) : 0;
    for (cl_uint i = 0; hash && i < count; i++)
        ut_shader_files_link(hash, hash_of_program(parts[i]));
    set_hash(program, hash);
}

/* Returns NULL when memory runs out. */
static const struct ut_cl_kernel *distinct_kernel(const char *name, uint64_t program_hash)
{
    const struct ut_cl_kernel fresh = {.hash = hash_text(name, program_hash)};
    const size_t name_size = strlen(name) + 1;
    pthread_mutex_lock(&distinct_kernels_lock);
    struct ut_cl_kernel *kernel = ut_objects_find(&distinct_kernels, fresh.hash);
    if (!kernel && (kernel = ut_objects_add_with_room(&distinct_kernels, fresh.hash, &fresh,
                                                      sizeof(fresh), name_size))) {
        kernel->name = memcpy(kernel + 1, name, name_size);
        ut_shader_files_link(fresh.hash, program_hash);
    }
    pthread_mutex_unlock(&distinct_kernels_lock);
    return kernel;
}

static void add_kernel(cl_kernel handle)
{
    size_t size = 0;
    cl_program program = NULL;
    ut_cl_next.clGetKernelInfo(handle, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    ut_cl_next.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    char *name = calloc(1, size + 1);
    if (name)
        ut_cl_next.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
    else
        ut_interpose_out_of_memory();
    const void *kernel = name && *name ? distinct_kernel(name, hash_of_program(program)) : NULL;
    ut_objects_add(&kernel_handles, key_of(handle), &kernel, sizeof(kernel));
    free(name);
}

void ut_cl_kernels_created(const cl_kernel *kernels, cl_uint count)
{
    UT_KEEP_ERRNO;
    for (cl_uint i = 0; i < count; i++)
        add_kernel(kernels[i]);
}

const struct ut_cl_kernel *ut_cl_kernel_find(cl_kernel handle)
{
    static const struct ut_cl_kernel unknown = {0, "kernel"};
    const void *const *kernel = ut_objects_find(&kernel_handles, key_of(handle));
    return kernel && *kernel ? *kernel : &unknown;
}
