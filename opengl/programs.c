#include "programs.h"

#include <stdlib.h>

#include <utrace/cpu.h>

#include "interpose/names.h"

/* The programs of a pipeline, by the number of each stage's bit. */
struct pipeline {
    GLuint programs[8];
};

#define COMPUTE_STAGE __builtin_ctz(GL_COMPUTE_SHADER_BIT)

void ut_gl_programs_changed(struct ut_gl_context *self)
{
    memset(self->pass.recent_programs, 0, sizeof(self->pass.recent_programs));
    self->drawing.is_known = self->computing.is_known = false;
    self->plain_draw_limit = 0;
}

void ut_gl_delete_program(struct ut_gl_context *self, GLuint name)
{
    /* A program lives on while it is in use, so its record goes with the next one that does. */
    if (self->deleted_program && self->deleted_program != self->program) {
        ut_gl_shader_finish_delete(self->shared, self->deleted_program);
        self->deleted_program = 0;
    }
    const bool is_in_use = name && name == self->program;
    if (is_in_use)
        self->deleted_program = name;
    ut_gl_shader_delete(self->shared, name, is_in_use);
}

void ut_gl_bind_pipeline(struct ut_gl_context *self, GLuint pipeline)
{
    self->pipeline = pipeline;
    ut_gl_use_program(self, self->program);
}

void ut_gl_use_program_stages(struct ut_gl_context *self, GLuint pipeline, GLbitfield stages,
                              GLuint program)
{
    struct pipeline *record = ut_gl_find_or_add(&self->pipelines, pipeline, sizeof(*record));
    for (size_t i = 0; record && i < UT_COUNT(record->programs); i++) {
        if (stages >> i & 1)
            record->programs[i] = program;
    }
    ut_gl_use_program(self, self->program);
}

void ut_gl_delete_pipelines(struct ut_gl_context *self, GLsizei count, const GLuint *names)
{
    for (GLsizei i = 0; names && i < count; i++) {
        free(ut_map_remove(&self->pipelines, names[i]));
        ut_names_set(&self->labels, ut_gl_key(GL_PROGRAM_PIPELINE, names[i]), NULL);
        if (names[i] == self->pipeline)
            ut_gl_bind_pipeline(self, 0);
    }
}

static void describe_pipeline(struct ut_gl_context *self, struct ut_program *identity)
{
    *identity = (struct ut_program){0};
    const struct pipeline *pipeline = ut_map_get(&self->pipelines, self->pipeline);
    for (size_t i = 0; pipeline && i < UT_COUNT(pipeline->programs); i++) {
        size_t first = 0;
        while (pipeline->programs[first] != pipeline->programs[i])
            first++;
        struct ut_program part;
        if (first == i && pipeline->programs[i] &&
            !ut_gl_shader_describe(self->shared, pipeline->programs[i], &part))
            ut_program_link(identity, &part);
    }
    if (pipeline)
        ut_names_copy(&self->labels, ut_gl_key(GL_PROGRAM_PIPELINE, self->pipeline), identity->name,
                      sizeof(identity->name));
}

/* A display list may have put another program in use. */
static void ask_after_lists(struct ut_gl_context *self)
{
    if (self->lists_ran && !self->timer.is_suspended) {
        self->lists_ran = false;
        ut_gl_use_program(self, (GLuint)ut_gl_get(&self->driver, GL_CURRENT_PROGRAM));
    }
}

const struct ut_program *ut_gl_draw_program(struct ut_gl_context *self)
{
    ask_after_lists(self);
    if (!self->drawing.is_known && self->program)
        ut_gl_shader_describe(self->shared, self->program, &self->drawing.identity);
    else if (!self->drawing.is_known)
        describe_pipeline(self, &self->drawing.identity);
    self->drawing.is_known = true;
    return &self->drawing.identity;
}

const struct ut_program *ut_gl_compute_program(struct ut_gl_context *self)
{
    ask_after_lists(self);
    struct ut_program *identity = &self->computing.identity;
    if (self->computing.is_known)
        return identity;
    self->computing.is_known = true;
    const struct pipeline *pipeline = ut_map_get(&self->pipelines, self->pipeline);
    const GLuint program =
        self->program || !pipeline ? self->program : pipeline->programs[COMPUTE_STAGE];

    GLint is_linked = GL_FALSE;
    if (ut_gl_shader_describe(self->shared, program, identity) && !identity->local_size[0])
        self->driver.GetProgramiv(program, GL_LINK_STATUS, &is_linked);
    if (is_linked) {
        self->driver.GetProgramiv(program, GL_COMPUTE_WORK_GROUP_SIZE,
                                  (GLint *)identity->local_size);
        ut_gl_shader_set_local_size(self->shared, program, identity->local_size);
    }
    return identity;
}

void ut_gl_add_program_to_pass(struct ut_gl_context *self)
{
    ask_after_lists(self);
    GLuint *recent = ut_gl_recent_program(self, self->program);
    if (self->program ? *recent == self->program : !self->pipeline)
        return;
    *recent = self->program;
    const struct ut_program *identity = ut_gl_draw_program(self);
    ut_program_set_add(&self->pass.programs, identity->hash, identity->name);
}

void ut_gl_describe_compile(struct ut_gl_context *self, GLuint name)
{
    if (!u_trace_cpu_enabled())
        return;
    struct ut_program identity;
    ut_gl_shader_describe(self->shared, name, &identity);
    U_TRACE_SCOPE_RESULT(U_TRACE_ID("shader", identity.hash),
                         U_TRACE_TEXT("shader_name", identity.name));
}
