/* The program's side of a macro such as U_TRACE_VK_SCOPE, for any API: the CPU scope, and the call
 * that an interposer gets. Thread safe. */
#pragma once

#include "cpu/scope.h"
#include "cpu/scope_call.h"

struct ut_scope_macro {
    struct ut_scope *cpu_scope;
    struct u_trace_site *cpu_site;
    const char *group;
    bool is_block;
    va_list *cpu_format_args; /* a second list, since the CPU and the GPU each read one */
    uint64_t cpu_token;       /* set by the call below, if it opens a CPU scope */
};

/* Begins the CPU's part, and returns a new id. It completes `call`, whose arguments it copies into
 * `args` to add that id. */
uint64_t ut_scope_macro_begin(struct ut_scope_macro *macro, struct ut_scope_call *call,
                              struct u_trace_arg args[U_TRACE_MAX_ARGS]);
