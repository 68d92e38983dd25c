/* One call of a macro such as U_TRACE_VK_SCOPE, as the program's copy of the library hands it to an
 * interposer. The two may be of different versions, so this struct only ever grows at its end. */
#pragma once

#include <stdarg.h>

#include <utrace/cpu.h>

/* The argument that a GPU scope shares with the CPU scope of its recording. */
#define UT_RECORDING_ID "recording_id"

struct ut_scope_call {
    uint32_t size;                 /* of this struct */
    bool is_constant;              /* `name` is the same in every call */
    struct u_trace_site *gpu_site; /* the interposer's own to use */
    const char *name;
    va_list *format_args; /* NULL for a plain name */
    const struct u_trace_arg *args;
    uint32_t arg_count;
};
