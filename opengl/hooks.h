/* The CPU scopes of the hooks. */
#pragma once

#include <utrace/cpu.h>

#include "next.h"

/* U_TRACE_SCOPE_WITH and U_TRACE_SCOPE_SUBMIT, with a condition. */
#define UT_GL_SCOPE_IF(condition, list, name) \
    U_TRACE_DECLARE_(condition, U_TRACE_BEGIN_WITH_(list, name))
#define UT_GL_SUBMIT_SCOPE(condition, id, name) \
    U_TRACE_DECLARE_(condition,                 \
                     u_trace_scope_open_linked(U_TRACE_VARIABLE_, U_TRACE_GROUP, name, NULL, id))

/* Evaluates to `call`. */
#define UT_GL_MAP(reads, size, name, call)                                                   \
    __extension__({                                                                          \
        UT_GL_SCOPE_IF(reads, (U_TRACE_ROLE(WAIT_GPU), U_TRACE_BYTES("bytes", size)), name); \
        UT_GL_SCOPE_IF(!(reads), (U_TRACE_ROLE(MAP), U_TRACE_BYTES("bytes", size)), name);   \
        call;                                                                                \
    })

/* The same. `vsync` is left out unless the program has set it, since the user may have. */
#define UT_GL_PRESENT(swap, name, call)                                                           \
    __extension__({                                                                               \
        UT_GL_SCOPE_IF((swap)->has_interval,                                                      \
                       (U_TRACE_ROLE(PRESENT), U_TRACE_UINT("swapchain", (swap)->window),         \
                        U_TRACE_BOOL("vsync", (swap)->interval != 0)),                            \
                       name);                                                                     \
        UT_GL_SCOPE_IF(!(swap)->has_interval,                                                     \
                       (U_TRACE_ROLE(PRESENT), U_TRACE_UINT("swapchain", (swap)->window)), name); \
        call;                                                                                     \
    })
