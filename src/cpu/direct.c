/* The calls that reach one back end alone. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/keep_errno.h"
#include "capture/session.h"
#include "cpu/scope.h"
#include "sinks/gpuvis.h"
#include "sinks/sysprof.h"

struct sysprof_scope {
    uint64_t start_ns;
    const char *group;
    size_t name_size;
    char name[];
};

void *u_trace_sysprof_begin_in(const char *group, const char *name)
{
    UT_KEEP_ERRNO;
    ut_session_start();
    if (!ut_sysprof_is_watching())
        return NULL;
    struct ut_text text = ut_name_text(name);
    struct sysprof_scope *scope = malloc(sizeof(*scope) + text.size);
    if (scope) {
        *scope = (struct sysprof_scope){ut_clock_ns(CLOCK_MONOTONIC), group, text.size};
        memcpy(scope->name, text.data, text.size);
    }
    return scope;
}

void u_trace_sysprof_end(void *handle)
{
    UT_KEEP_ERRNO;
    struct sysprof_scope *scope = handle;
    if (scope)
        ut_sysprof_mark(scope->start_ns, ut_clock_ns(CLOCK_MONOTONIC) - scope->start_ns,
                        scope->group, (struct ut_text){scope->name, scope->name_size});
    free(scope);
}

void u_trace_gpuvis_init(void)
{
    ut_session_start_gpuvis();
}

void u_trace_gpuvis_begin_in(const char *group, const char *name)
{
    ut_gpuvis_begin(group, ut_name_text(name));
}

void u_trace_gpuvis_end(void)
{
    ut_gpuvis_end();
}
