/* How U_TRACE_GL_SCOPE reaches the OpenGL interposer. The program's copy of the library may be a
 * static one of another version, so it asks the preloaded library for this table by name. The table
 * only ever grows at its end. Each call concerns the calling thread's context, if it has one. */
#pragma once

#include "cpu/scope_call.h"

#define UT_GL_SCOPE_INTERFACE_NAME "utrace_gl_get_scope_interface"

struct ut_gl_scope_interface {
    uint32_t size; /* of this struct */

    /* Whether a scope would be timed now. */
    bool (*is_timed)(void);

    /* `id` is unique in the process and not 0. A block's scope is ended by its id, and id 0 ends
     * the innermost scope that is not a block's. Scopes that are open inside it are abandoned. */
    void (*begin)(uint64_t id, bool is_block, const struct ut_scope_call *call);
    void (*end)(uint64_t id);
};

/* Returns NULL until the program has used OpenGL. */
typedef const struct ut_gl_scope_interface *(*ut_gl_get_scope_interface)(void);
