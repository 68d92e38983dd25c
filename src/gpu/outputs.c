#include "gpu/outputs.h"

#include <errno.h>

#include <utrace/gpu.h>

#include "base/log.h"

static enum ut_print_format format_of(uint32_t types)
{
    if (types & U_TRACE_TYPE_JSON)
        return UT_PRINT_JSON;
    return types & U_TRACE_TYPE_CSV ? UT_PRINT_CSV : UT_PRINT_TEXT;
}

int ut_outputs_open(struct ut_outputs *outputs, uint32_t types, const char *path,
                    unsigned queue_number)
{
    int result = 0;
    *outputs = (struct ut_outputs){0};
    if ((types & U_TRACE_TYPE_RANGES) && !(outputs->ranges = ut_ranges_create(queue_number))) {
        ut_log("cannot sum up ranges: out of memory");
        result = -ENOMEM;
    }
    if ((types & U_TRACE_TYPE_PRINT) &&
        !(outputs->printer = ut_printer_open(format_of(types), path, queue_number)))
        result = errno ? -errno : -EIO;
    return result;
}

void ut_outputs_close(struct ut_outputs *outputs)
{
    ut_printer_close(outputs->printer);
    ut_ranges_close(outputs->ranges);
    *outputs = (struct ut_outputs){0};
}
