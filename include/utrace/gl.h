/* GPU scopes for OpenGL and OpenGL ES. See docs/opengl.md. It needs no OpenGL header.
 *
 * A scope times commands of the context that is current on the calling thread, and must end while
 * that one is. Under `utrace record` it gives a GPU range and a CPU scope, which share the argument
 * recording_id; traced in another way, or with no context, it gives the CPU scope. While nothing
 * records, it evaluates no argument. It never fails, and changes no OpenGL state. U_TRACE_DISABLE
 * compiles it to nothing. */
#ifndef UTRACE_GL_H
#define UTRACE_GL_H

#include <stdbool.h>
#include <stdint.h>

#include "api.h"
#include "cpu.h"
#include "gl_inline.h"

/* (format, ...): times the commands until the block ends. It is one declaration, and `format` is as
 * for U_TRACE_SCOPE. */
#define U_TRACE_GL_SCOPE(...) U_TRACE_GL_DECLARE_(U_TRACE_GL_OPEN_(U_TRACE_GL_BLOCK_, __VA_ARGS__))

/* The same with up to 31 items of <utrace/args.h>, in parentheses. A role is the GPU range's. */
#define U_TRACE_GL_SCOPE_WITH(list, ...) \
    U_TRACE_GL_DECLARE_(U_TRACE_GL_OPEN_WITH_(U_TRACE_GL_BLOCK_, list, __VA_ARGS__))

/* A range that does not follow a block. END closes the context's innermost BEGIN. On the CPU, an
 * instant marks the BEGIN, since the context may move to another thread before the END. */
#define U_TRACE_GL_BEGIN(...) ((void)U_TRACE_WITH_VARIABLE_(0u, U_TRACE_GL_OPEN_(0u, __VA_ARGS__)))
#define U_TRACE_GL_END() U_TRACE_GL_END_()

#endif
