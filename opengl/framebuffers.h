/* Follows which framebuffer is bound, and describes it. The driver is asked once for each
 * framebuffer, and again after it or an image has changed. */
#pragma once

#include "context.h"

static inline void ut_gl_note_target_change(struct ut_gl_context *self)
{
    self->pass.target_may_differ = true;
    self->plain_draw_limit = 0;
}

static inline void ut_gl_bind_framebuffer(struct ut_gl_context *self, GLenum target, GLuint name)
{
    if (target == GL_FRAMEBUFFER || target == GL_READ_FRAMEBUFFER)
        self->read_framebuffer = name;
    if ((target == GL_FRAMEBUFFER || target == GL_DRAW_FRAMEBUFFER) &&
        self->draw_framebuffer != name) {
        self->draw_framebuffer = name;
        ut_gl_note_target_change(self);
    }
}

static inline GLuint ut_gl_bound_framebuffer(const struct ut_gl_context *self, GLenum target)
{
    return target == GL_READ_FRAMEBUFFER ? self->read_framebuffer : self->draw_framebuffer;
}

/* Call when something is attached to it. */
void ut_gl_change_framebuffer(struct ut_gl_context *self, GLuint name);

void ut_gl_delete_framebuffers(struct ut_gl_context *self, GLsizei count, const GLuint *names);

/* Describes a framebuffer: the one that is bound for drawing, or another that the program has named
 * in a call. The result is valid until the next call here. It needs timer queries. */
const struct ut_gl_target *ut_gl_describe_framebuffer(struct ut_gl_context *self, GLuint name);

/* Call when the context gets another surface, or that one has another size. */
void ut_gl_set_surface(struct ut_gl_context *self, uintptr_t surface, uint32_t width,
                       uint32_t height);
