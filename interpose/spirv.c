#include "interpose/spirv.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"

enum {
    MAGIC = 0x07230203,
    HEADER_WORDS = 5,
    OP_SOURCE = 3,
    OP_NAME = 5,
    OP_STRING = 7,
    OP_EXT_INST_IMPORT = 11,
    OP_EXT_INST = 12,
    OP_ENTRY_POINT = 15,
    OP_EXECUTION_MODE = 16,
    OP_CONSTANT = 43,
    OP_CONSTANT_COMPOSITE = 44,
    OP_SPEC_CONSTANT = 50,
    OP_SPEC_CONSTANT_COMPOSITE = 51,
    OP_FUNCTION = 54,
    OP_DECORATE = 71,
    OP_EXECUTION_MODE_ID = 331,
    DEBUG_SOURCE = 35, /* in both sets of debug information instructions */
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

/* Whether `at` is a whole instruction that precedes the functions, which are never needed here. */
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

static struct ut_spirv_dimension constant(struct module module, uint32_t id)
{
    struct ut_spirv_dimension dimension = {.spec_id = UT_SPIRV_NO_SPEC_ID};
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
static void read_size(struct module module, uint32_t entry, struct ut_spirv_dimension size[3])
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
                          : (struct ut_spirv_dimension){at[3 + i], UT_SPIRV_NO_SPEC_ID};
    }
}

/* The string operand that starts at word `first`. It need not be terminated. */
static struct ut_text string_at(const uint32_t *instruction, uint32_t first)
{
    const char *text = (const char *)&instruction[first];
    return (struct ut_text){text, strnlen(text, (length(instruction) - first) * sizeof(uint32_t))};
}

/* Returns the id of the string that names the main source file, or 0. */
static uint32_t source_file_id(struct module module)
{
    uint32_t debug_set = 0;
    FOR_EACH_DECLARATION(at, module)
    {
        if (is(at, OP_EXT_INST_IMPORT, 3)) {
            const struct ut_text set = string_at(at, 2);
            if (memmem(set.data, set.size, "DebugInfo", strlen("DebugInfo")))
                debug_set = at[1];
        }
        if (is(at, OP_SOURCE, 4))
            return at[3];
        if (is(at, OP_EXT_INST, 6) && at[3] == debug_set && at[4] == DEBUG_SOURCE)
            return at[5];
    }
    return 0;
}

static void read_source_file(struct ut_spirv_summary *summary, struct module module)
{
    const uint32_t id = source_file_id(module);
    if (!id)
        return;
    FOR_EACH_DECLARATION(at, module)
    {
        if (!is(at, OP_STRING, 3) || at[1] != id)
            continue;
        const struct ut_text path = string_at(at, 2);
        size_t start = path.size;
        while (start > 0 && path.data[start - 1] != '/' && path.data[start - 1] != '\\')
            start--;
        (void)snprintf(summary->source_file, sizeof(summary->source_file), "%.*s",
                       (int)(path.size - start), path.data + start);
        return;
    }
}

/* glslang names a function after its signature, as in "blur(vi2;". */
static void read_only_function(struct ut_spirv_summary *summary, struct module module)
{
    struct ut_text found = UT_TEXT("");
    FOR_EACH_DECLARATION(at, module)
    {
        const struct ut_text name = is(at, OP_NAME, 3) ? string_at(at, 2) : UT_TEXT("");
        const char *end = memchr(name.data, '(', name.size);
        if (end && found.size)
            return;
        if (end)
            found = (struct ut_text){name.data, (size_t)(end - name.data)};
    }
    (void)snprintf(summary->only_function, sizeof(summary->only_function), "%.*s", (int)found.size,
                   found.data);
}

void ut_spirv_summarize(struct ut_spirv_summary *summary, const uint32_t *code, size_t size)
{
    *summary = (struct ut_spirv_summary){0};
    if (size < HEADER_WORDS * sizeof(*code) || code[0] != MAGIC)
        return;
    const struct module module = {code + HEADER_WORDS, code + size / sizeof(*code)};
    read_source_file(summary, module);
    read_only_function(summary, module);
    FOR_EACH_DECLARATION(at, module)
    {
        if (!is(at, OP_ENTRY_POINT, 4) || at[1] != MODEL_COMPUTE ||
            summary->kernel_count == UT_SPIRV_MAX_KERNELS)
            continue;
        const struct ut_text name = string_at(at, 3);
        struct ut_spirv_kernel *kernel = &summary->kernels[summary->kernel_count++];
        *kernel = (struct ut_spirv_kernel){
            .name_hash = ut_hash_bytes(name.data, name.size, 0),
            .size = {{0, UT_SPIRV_NO_SPEC_ID}, {0, UT_SPIRV_NO_SPEC_ID}, {0, UT_SPIRV_NO_SPEC_ID}},
        };
        read_size(module, at[2], kernel->size);
    }
}

const struct ut_spirv_kernel *ut_spirv_find_kernel(const struct ut_spirv_summary *summary,
                                                   const char *name)
{
    const uint64_t name_hash = ut_hash_bytes(name, strlen(name), 0);
    for (uint32_t i = 0; i < summary->kernel_count; i++) {
        if (summary->kernels[i].name_hash == name_hash)
            return &summary->kernels[i];
    }
    return NULL;
}
