#include "spirv.h"

#include <stdbool.h>
#include <string.h>

#include "base/hash.h"

enum {
    MAGIC = 0x07230203,
    HEADER_WORDS = 5,
    OP_ENTRY_POINT = 15,
    OP_EXECUTION_MODE = 16,
    OP_CONSTANT = 43,
    OP_CONSTANT_COMPOSITE = 44,
    OP_SPEC_CONSTANT = 50,
    OP_SPEC_CONSTANT_COMPOSITE = 51,
    OP_FUNCTION = 54,
    OP_DECORATE = 71,
    OP_EXECUTION_MODE_ID = 331,
    MODEL_COMPUTE = 5,
    MODE_LOCAL_SIZE = 17,
    MODE_LOCAL_SIZE_ID = 38,
    DECORATION_SPEC_ID = 1,
    DECORATION_BUILT_IN = 11,
    BUILT_IN_WORKGROUP_SIZE = 25,
};

struct module {
    const uint32_t *first, *end;
};

static uint32_t opcode(const uint32_t *instruction)
{
    return *instruction & 0xffff;
}

static uint32_t length(const uint32_t *instruction)
{
    return *instruction >> 16;
}

/* Whether a whole instruction is at `at`, before the functions, where all that matters here is. */
static bool is_declaration(struct module module, const uint32_t *at)
{
    return at < module.end && length(at) > 0 && length(at) <= (size_t)(module.end - at) &&
           opcode(at) != OP_FUNCTION;
}

#define FOR_EACH_DECLARATION(at, module) \
    for (const uint32_t *(at) = (module).first; is_declaration(module, at); (at) += length(at))

static bool is(const uint32_t *instruction, uint32_t wanted, uint32_t least_length)
{
    return opcode(instruction) == wanted && length(instruction) >= least_length;
}

static struct ut_layer_dimension constant(struct module module, uint32_t id)
{
    struct ut_layer_dimension dimension = {.spec_id = UINT32_MAX};
    FOR_EACH_DECLARATION(at, module)
    {
        if (is(at, OP_DECORATE, 4) && at[1] == id && at[2] == DECORATION_SPEC_ID)
            dimension.spec_id = at[3];
        if ((is(at, OP_CONSTANT, 4) || is(at, OP_SPEC_CONSTANT, 4)) && at[2] == id)
            dimension.value = at[3];
    }
    return dimension;
}

/* The WorkgroupSize built-in comes last, and overrides the execution mode. */
static void read_size(struct module module, uint32_t entry, struct ut_layer_dimension size[3])
{
    uint32_t built_in = 0;
    FOR_EACH_DECLARATION(at, module)
    {
        if (is(at, OP_DECORATE, 4) && at[2] == DECORATION_BUILT_IN &&
            at[3] == BUILT_IN_WORKGROUP_SIZE)
            built_in = at[1];
        const bool literals =
            is(at, OP_EXECUTION_MODE, 6) && at[1] == entry && at[2] == MODE_LOCAL_SIZE;
        const bool ids =
            (is(at, OP_EXECUTION_MODE_ID, 6) && at[1] == entry && at[2] == MODE_LOCAL_SIZE_ID) ||
            ((is(at, OP_CONSTANT_COMPOSITE, 6) || is(at, OP_SPEC_CONSTANT_COMPOSITE, 6)) &&
             at[2] == built_in);
        for (size_t i = 0; i < 3 && (literals || ids); i++)
            size[i] = ids ? constant(module, at[3 + i])
                          : (struct ut_layer_dimension){at[3 + i], UINT32_MAX};
    }
}

void ut_layer_kernels_read(struct ut_layer_kernels *kernels, const uint32_t *code, size_t size)
{
    kernels->count = 0;
    if (size < HEADER_WORDS * sizeof(*code) || code[0] != MAGIC)
        return;
    const struct module module = {code + HEADER_WORDS, code + size / sizeof(*code)};
    FOR_EACH_DECLARATION(at, module)
    {
        if (!is(at, OP_ENTRY_POINT, 4) || at[1] != MODEL_COMPUTE ||
            kernels->count == UT_LAYER_MAX_KERNELS)
            continue;
        const char *name = (const char *)&at[3];
        struct ut_layer_kernel *kernel = &kernels->kernels[kernels->count++];
        *kernel = (struct ut_layer_kernel){
            .name_hash = ut_hash_bytes(name, strnlen(name, (length(at) - 3) * sizeof(*at)), 0),
            .size = {{0, UINT32_MAX}, {0, UINT32_MAX}, {0, UINT32_MAX}},
        };
        read_size(module, at[2], kernel->size);
    }
}

static uint32_t specialised(struct ut_layer_dimension dimension,
                            const VkSpecializationInfo *constants)
{
    for (uint32_t i = 0; constants && i < constants->mapEntryCount; i++) {
        const VkSpecializationMapEntry *entry = &constants->pMapEntries[i];
        if (entry->constantID == dimension.spec_id && entry->size == sizeof(dimension.value))
            memcpy(&dimension.value, (const char *)constants->pData + entry->offset, entry->size);
    }
    return dimension.value;
}

void ut_layer_kernel_size(const struct ut_layer_kernels *kernels, const char *name,
                          const VkSpecializationInfo *constants, uint32_t size[3])
{
    const uint64_t name_hash = ut_hash_bytes(name, strlen(name), 0);
    for (uint32_t i = 0; i < kernels->count; i++) {
        for (size_t axis = 0; axis < 3 && kernels->kernels[i].name_hash == name_hash; axis++)
            size[axis] = specialised(kernels->kernels[i].size[axis], constants);
    }
}
