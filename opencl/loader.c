/* The two functions by which the ICD loader finds a layer, as cl_loader_layers specifies them. */
#include "api.h"

#pragma GCC visibility push(default)
#include <CL/cl_layer.h>
#pragma GCC visibility pop

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "base/keep_errno.h"
#include "base/log.h"
#include "base/macros.h"
#include "collector.h"
#include "hooks.h"
#include "layer_list.h"

#define ENTRY_COUNT (sizeof(cl_icd_dispatch) / sizeof(void *))

CL_API_ENTRY cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                               void *param_value, size_t *param_value_size_ret)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name == CL_LAYER_API_VERSION)
        return ut_cl_answer(&version, sizeof(version), param_value_size, param_value,
                            param_value_size_ret);
#ifdef CL_LAYER_NAME
    static const char name[] = "utrace";
    if (param_name == CL_LAYER_NAME)
        return ut_cl_answer(name, sizeof(name), param_value_size, param_value,
                            param_value_size_ret);
#endif
    return CL_INVALID_VALUE;
}

/* A program that loads the loader by hand may unload it at any time, while the layer still has
 * events to ask about and to release. So the library that holds the next functions is kept. */
static void keep_loaded(const void *function)
{
    Dl_info library;
    if (dladdr(function, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

CL_API_ENTRY cl_int CL_API_CALL clInitLayer(cl_uint num_entries,
                                            const cl_icd_dispatch *target_dispatch,
                                            cl_uint *num_entries_ret,
                                            const cl_icd_dispatch **layer_dispatch_ret)
{
    static atomic_bool is_initialised;
    UT_KEEP_ERRNO;
    if (!target_dispatch || !num_entries_ret || !layer_dispatch_ret)
        return CL_INVALID_VALUE;
    /* The hooks cannot tell which loader has called them. */
    if (atomic_exchange(&is_initialised, true)) {
        UT_LOG_ONCE("the program has a second OpenCL loader, whose calls are not traced");
        return CL_INVALID_OPERATION;
    }

    const size_t count = UT_MIN(num_entries, ENTRY_COUNT);
    memcpy(&ut_cl_next, target_dispatch, count * sizeof(void *));
    keep_loaded((const void *)ut_cl_next.clGetEventInfo);
    ut_cl_restore_layer_list();
    ut_cl_toggles_init();
    ut_cl_collector_init();
    *num_entries_ret = (cl_uint)count;
    *layer_dispatch_ret = &ut_cl_hooks;
    return CL_SUCCESS;
}
