/* Reads from a SPIR-V module what is needed after the program has freed its code. Thread safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define UT_SPIRV_MAX_KERNELS 8
#define UT_SPIRV_NO_SPEC_ID UINT32_MAX

/* One axis of a workgroup's size. */
struct ut_spirv_dimension {
    uint32_t value;   /* 0 if it is unknown */
    uint32_t spec_id; /* of the specialisation constant that overrides it, or UT_SPIRV_NO_SPEC_ID */
};

struct ut_spirv_summary {
    /* The source file in the debug information, without its folder; "" if there is none. */
    char source_file[64];
    /* The function besides main(), if the module names exactly one; otherwise "". */
    char only_function[40];
    uint32_t kernel_count;
    struct ut_spirv_kernel {
        uint64_t name_hash;
        struct ut_spirv_dimension size[3];
    } kernels[UT_SPIRV_MAX_KERNELS]; /* the compute entry points */
};

/* Reads no further than `size` bytes, whatever they hold. What is not SPIR-V has an empty summary.
 */
void ut_spirv_summarize(struct ut_spirv_summary *summary, const uint32_t *code, size_t size);

/* Returns NULL if the module has no compute entry point of that name. */
const struct ut_spirv_kernel *ut_spirv_find_kernel(const struct ut_spirv_summary *summary,
                                                   const char *name);
