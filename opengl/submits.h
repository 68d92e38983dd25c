/* OpenGL has no submit. These are the calls at which the driver must hand its work to the GPU. Each
 * ends the pass, since the GPU may idle after it. */
#pragma once

#include "context.h"

/* Call before a command that flushes. */
void ut_gl_submit(struct ut_gl_context *self);
void ut_gl_submit_frame(struct ut_gl_context *self, bool ends_frame);

void ut_gl_flush(struct ut_gl_context *self, PFN_glFlush next);

/* Fences in the middle of a pass, and waits for older ones, do not split it. `self` may be NULL for
 * the wait. */
void ut_gl_before_fence(struct ut_gl_context *self);
void ut_gl_before_sync_wait(struct ut_gl_context *self);

/* These take the program's name for a query. Reading one that was used since the last submit is a
 * submit. The second returns whether the result goes to memory, and not into a buffer. */
static inline void ut_gl_note_query_use(struct ut_gl_context *self, GLuint name)
{
    self->recent_queries[name % UT_GL_RECENT_QUERIES].name = name;
    self->recent_queries[name % UT_GL_RECENT_QUERIES].submits = self->submits;
}

bool ut_gl_before_query_read(struct ut_gl_context *self, GLuint name, GLenum what);
