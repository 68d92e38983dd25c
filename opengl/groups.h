/* The program's own names: debug groups, markers, scopes and the labels of objects.
 *
 * A group that begins between two draws of one pass is inside that pass. A pass that begins inside
 * a group ends with it. A negative `length` means that the text ends with a NUL. */
#pragma once

#include "context.h"

/* These ignore what the driver refuses. */
void ut_gl_push_debug_group(struct ut_gl_context *self, GLenum source, GLsizei length,
                            const char *text);
void ut_gl_pop_group(struct ut_gl_context *self, enum ut_gl_group_kind kind);

/* Here a `length` of 0 means a NUL too. */
void ut_gl_push_marker(struct ut_gl_context *self, GLsizei length, const char *text);

void ut_gl_insert_mark(struct ut_gl_context *self, GLsizei length, const char *text);

void ut_gl_label_object(struct ut_gl_context *self, GLenum type, GLuint name, GLsizei length,
                        const char *text);

extern const struct ut_gl_scope_interface ut_gl_scopes;
