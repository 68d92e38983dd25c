#include "executables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/keep_errno.h"
#include "base/log.h"
#include "chain.h"
#include "interpose/shaders.h"
#include "model/statistics.h"

#define MAX_EXECUTABLES 32
#define MAX_STATISTICS 64
#define MAX_UNWRITTEN 32768
#define PIPELINE_BINARY_INFO ((VkStructureType)1000483002)

/* Vulkan leaves the names to each driver. These are Mesa's. */
static const char *const register_names[] = {"VGPRs" /* RADV */, "Max live registers" /* ANV */,
                                             "Registers used" /* Turnip */,
                                             "Number of GPRs" /* NVK, Honeykrisp */, NULL};
static const char *const spill_names[] = {"Spilled VGPRs",         "Spilled SGPRs" /* RADV */,
                                          "Spill Count" /* ANV */, "STP Count" /* Turnip */,
                                          "TMU Spills" /* V3DV */, NULL};
static const char *const instruction_names[] = {"Instruction Count", "Instructions", NULL};

bool ut_layer_executables_request(void *any_info, void **chain_copies)
{
    /* All create infos begin as this one does. */
    VkComputePipelineCreateInfo *info = any_info;
    /* A binary is used only with the flags that it was made with. */
    if (ut_vk_find_struct(info->pNext, PIPELINE_BINARY_INFO))
        return false;
    const VkPipelineCreateFlags2CreateInfoKHR *wide =
        ut_vk_find_struct(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
    if (!wide) {
        info->flags |= VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
        return !(info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR);
    }
    VkPipelineCreateFlags2CreateInfoKHR *ours =
        ut_layer_chain_unshare(&info->pNext, wide, sizeof(*wide), chain_copies);
    if (ours)
        ours->flags |= VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
    return ours && !(ours->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR);
}

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcasecmp(name, *names) != 0)
        names++;
    return *names;
}

/* Adds up the statistics that have one of those names. False where none has. */
static bool sum_of(const VkPipelineExecutableStatisticKHR *statistics, uint32_t count,
                   const char *const *names, uint64_t *sum)
{
    bool found = false;
    *sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        const bool is_integer =
            statistics[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR ||
            statistics[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR;
        if (is_integer && is_among(statistics[i].name, names)) {
            *sum += statistics[i].value.u64;
            found = true;
        }
    }
    return found;
}

static void append_statistic(struct ut_bytes *text, const VkPipelineExecutableStatisticKHR *each)
{
    ut_bytes_printf(text, "%s%s: ", text->size ? "; " : "", each->name);
    if (each->format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR)
        ut_bytes_printf(text, "%s", each->value.b32 ? "true" : "false");
    else if (each->format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR)
        ut_bytes_printf(text, "%" PRId64, each->value.i64);
    else if (each->format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR)
        ut_bytes_printf(text, "%" PRIu64, each->value.u64);
    else
        ut_bytes_printf(text, "%g", each->value.f64);
}

/* What the driver said of one shader. */
struct ut_layer_executable {
    struct ut_layer_executable *next;
    struct ut_program program;
    char stage[VK_MAX_DESCRIPTION_SIZE];
    struct ut_bytes details;
    struct u_trace_arg figures[3];
    uint32_t figure_count;
};

static void describe(struct ut_layer_executable *executable,
                     const VkPipelineExecutableStatisticKHR *statistics, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        append_statistic(&executable->details, &statistics[i]);
    uint64_t value;
    if (sum_of(statistics, count, register_names, &value))
        executable->figures[executable->figure_count++] = U_TRACE_UINT("registers", value);
    if (sum_of(statistics, count, spill_names, &value))
        executable->figures[executable->figure_count++] = U_TRACE_UINT("spills", value);
    if (sum_of(statistics, count, instruction_names, &value))
        executable->figures[executable->figure_count++] = U_TRACE_UINT("instructions", value);
}

static void write_executable(const struct ut_layer_executable *executable)
{
    enum {
        ALWAYS = 5
    };
    const struct ut_bytes *details = &executable->details;
    struct u_trace_arg args[ALWAYS + UT_COUNT(executable->figures)] = {
        U_TRACE_ROLE(COMPILE),
        U_TRACE_ID("shader", executable->program.hash),
        U_TRACE_TEXT("shader_name", executable->program.name),
        U_TRACE_TEXT("stage", executable->stage),
        U_TRACE_TEXT("details", details->failed ? NULL : details->data),
    };
    memcpy(args + ALWAYS, executable->figures, sizeof(executable->figures));
    u_trace_instant_args(U_TRACE_GROUP, UT_SHADER_STATISTICS_INSTANT, args,
                         ALWAYS + executable->figure_count);
}

void ut_layer_executables_flush(struct ut_layer_device *device)
{
    UT_KEEP_ERRNO;
    struct ut_layer_executable *list = atomic_exchange(&device->unwritten_executables, NULL);
    for (struct ut_layer_executable *next; list; list = next) {
        next = list->next;
        write_executable(list);
        ut_bytes_fini(&list->details);
        free(list);
        device->unwritten_executable_count--;
    }
}

static void add_executable(struct ut_layer_device *device, const struct ut_program *program,
                           const char stage[VK_MAX_DESCRIPTION_SIZE],
                           const VkPipelineExecutableStatisticKHR *statistics, uint32_t count)
{
    if (device->unwritten_executable_count >= MAX_UNWRITTEN) {
        UT_LOG_ONCE("over %d shaders were compiled before the recording began: the later ones have "
                    "no registers and spills",
                    MAX_UNWRITTEN);
        return;
    }
    struct ut_layer_executable *executable = calloc(1, sizeof(*executable));
    if (!executable) {
        ut_interpose_out_of_memory();
        return;
    }
    executable->program = *program;
    memcpy(executable->stage, stage, sizeof(executable->stage));
    describe(executable, statistics, count);
    device->unwritten_executable_count++;
    executable->next = device->unwritten_executables;
    while (!atomic_compare_exchange_weak(&device->unwritten_executables, &executable->next,
                                         executable))
        continue;
}

struct answers {
    VkPipelineExecutablePropertiesKHR executables[MAX_EXECUTABLES];
    VkPipelineExecutableStatisticKHR statistics[MAX_STATISTICS];
};

#define DEVICE_FUNCTION(name) ((PFN_##name)device->next_get_proc_addr(device->handle, #name))

static void ask_driver(struct ut_layer_device *device, VkPipeline pipeline,
                       const struct ut_program *program, struct answers *answers)
{
    for (size_t i = 0; i < MAX_EXECUTABLES; i++)
        answers->executables[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR;
    for (size_t i = 0; i < MAX_STATISTICS; i++)
        answers->statistics[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR;

    const VkPipelineInfoKHR info = {VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, NULL, pipeline};
    uint32_t executable_count = MAX_EXECUTABLES;
    if (DEVICE_FUNCTION(vkGetPipelineExecutablePropertiesKHR)(
            device->handle, &info, &executable_count, answers->executables) < 0)
        return;
    for (uint32_t i = 0; i < executable_count; i++) {
        const VkPipelineExecutableInfoKHR executable = {
            VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, NULL, pipeline, i};
        uint32_t count = MAX_STATISTICS;
        if (DEVICE_FUNCTION(vkGetPipelineExecutableStatisticsKHR)(device->handle, &executable,
                                                                  &count, answers->statistics) >= 0)
            add_executable(device, program, answers->executables[i].name, answers->statistics,
                           count);
    }
}

void ut_layer_executables_write(struct ut_layer_device *device, VkPipeline pipeline)
{
    UT_KEEP_ERRNO;
    const struct ut_program *program =
        ut_objects_find(&device->tables[UT_LAYER_PIPELINE], (uint64_t)pipeline);
    if (!program)
        return;
    struct answers *answers = calloc(1, sizeof(*answers));
    if (answers)
        ask_driver(device, pipeline, program, answers);
    else
        ut_interpose_out_of_memory();
    free(answers);
    ut_layer_executables_sample(device);
}
