/* Follows which program or pipeline is in use. Its identity is looked up when work needs it. */
#pragma once

#include "context.h"
#include "shaders.h"

static inline GLuint *ut_gl_recent_program(struct ut_gl_context *self, GLuint program)
{
    return &self->pass.recent_programs[program % UT_GL_RECENT_PROGRAMS];
}

/* Going back to a program that the pass has already drawn with costs the next draw nothing. */
static inline void ut_gl_use_program(struct ut_gl_context *self, GLuint program)
{
    if (UT_UNLIKELY(self->is_in_list)) {
        self->lists_set_programs = self->lists_ran = true;
        return;
    }
    self->program = program;
    self->drawing.is_known = self->computing.is_known = false;
    if (!program || *ut_gl_recent_program(self, program) != program)
        self->plain_draw_limit = 0;
}

/* Call when a program's name may have got another identity. */
void ut_gl_programs_changed(struct ut_gl_context *self);

/* For a shader too. */
void ut_gl_delete_program(struct ut_gl_context *self, GLuint name);

void ut_gl_bind_pipeline(struct ut_gl_context *self, GLuint pipeline);
void ut_gl_use_program_stages(struct ut_gl_context *self, GLuint pipeline, GLbitfield stages,
                              GLuint program);
void ut_gl_delete_pipelines(struct ut_gl_context *self, GLsizei count, const GLuint *names);

/* The results are valid until the program in use changes. */
const struct ut_program *ut_gl_draw_program(struct ut_gl_context *self);
const struct ut_program *ut_gl_compute_program(struct ut_gl_context *self);

/* Adds the program in use to those of the open pass. */
void ut_gl_add_program_to_pass(struct ut_gl_context *self);

/* Adds the identity of a shader or a program to the innermost CPU scope. */
void ut_gl_describe_compile(struct ut_gl_context *self, GLuint name);
