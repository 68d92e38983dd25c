/* The identity of shaders and programs. It follows the program's calls and asks the driver nothing.
 * A name that is unknown is ignored. Thread safe. */
#pragma once

#include "interpose/shaders.h"
#include "shared.h"

/* `stage` is 0 for a program. */
void ut_gl_shader_create(struct ut_gl_shared *shared, GLuint name, GLenum stage);

/* The record of a program that `is_in_use` stays until ut_gl_shader_finish_delete(). */
void ut_gl_shader_delete(struct ut_gl_shared *shared, GLuint name, bool is_in_use);
void ut_gl_shader_finish_delete(struct ut_gl_shared *shared, GLuint name);

/* The arguments are those of glShaderSource. */
void ut_gl_shader_set_source(struct ut_gl_shared *shared, GLuint shader, GLsizei count,
                             const char *const *strings, const GLint *lengths);

/* For a shader or a program. */
void ut_gl_shader_set_binary(struct ut_gl_shared *shared, GLuint name, const void *binary,
                             GLsizei size);

void ut_gl_shader_attach(struct ut_gl_shared *shared, GLuint program, GLuint shader);
void ut_gl_shader_detach(struct ut_gl_shared *shared, GLuint program, GLuint shader);

/* Gives the program the identity of its shaders, and saves those if the user has asked for it. */
void ut_gl_shader_link(struct ut_gl_shared *shared, GLuint program);

/* For glCreateShaderProgramv. */
void ut_gl_shader_create_linked(struct ut_gl_shared *shared, GLuint program, GLenum stage,
                                GLsizei count, const char *const *strings);

void ut_gl_shader_set_local_size(struct ut_gl_shared *shared, GLuint program,
                                 const uint32_t size[3]);

/* Copies the identity of a shader or a program, under its label if it has one. Returns whether it
 * is a program with a compute shader. */
bool ut_gl_shader_describe(struct ut_gl_shared *shared, GLuint name, struct ut_program *identity);
