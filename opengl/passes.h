/* Finds render passes in the stream of commands. A pass begins with a draw or a clear, and ends
 * when other work follows: on another framebuffer, outside any, or after a submit. */
#pragma once

#include "context.h"

/* For a draw whose number of vertices is not known. */
#define UT_GL_MANY_VERTICES UINT32_MAX

/* A smaller upload to a buffer, between two draws, is a part of their pass. */
#define UT_GL_LARGE_UPLOAD (64 << 10)

/* Returns false for a draw that is only stored in a display list. Otherwise the pass is open. */
bool ut_gl_begin_draw(struct ut_gl_context *self, uint32_t draws);

void ut_gl_begin_clear(struct ut_gl_context *self, GLuint framebuffer);

/* As ut_gl_begin_draw(), for work outside a pass, such as a dispatch or a copy. */
bool ut_gl_begin_action(struct ut_gl_context *self);

/* Records the open pass's end, for the case that no more of its work follows. */
void ut_gl_pause_pass(struct ut_gl_context *self);

/* The next timestamp may share that of the end, until `timer.may_share` is cleared. */
void ut_gl_end_pass(struct ut_gl_context *self);

/* Closes the open batch, with a CPU scope for its submit. It leaves the pass as it is. */
void ut_gl_close_batch(struct ut_gl_context *self, bool ends_frame);
