/* The sizes and formats of textures and renderbuffers. OpenGL ES cannot be asked for a texture's,
 * and OpenGL only by binding it, so they are noted when the program defines them.
 *
 * A texture is given by its name, or for 0 by the `target` to which it is bound. */
#pragma once

#include "context.h"

void ut_gl_texture_define(struct ut_gl_context *self, GLenum target, GLuint texture, GLint level,
                          struct ut_gl_image image);
void ut_gl_texture_view(struct ut_gl_context *self, GLuint view, GLuint texture, GLenum format,
                        GLuint first_level);

/* 0 is the bound one. The driver is asked about an `image` without a size. */
void ut_gl_renderbuffer_define(struct ut_gl_context *self, GLuint renderbuffer,
                               struct ut_gl_image image);

/* `type` is GL_TEXTURE or GL_RENDERBUFFER. */
void ut_gl_images_delete(struct ut_gl_context *self, GLenum type, GLsizei count,
                         const GLuint *names);
struct ut_gl_image ut_gl_image_find(struct ut_gl_context *self, GLenum type, GLuint name,
                                    GLint level);

struct ut_gl_image ut_gl_texture_image(struct ut_gl_context *self, GLenum target, GLuint texture,
                                       GLint level);

/* Whether a pointer to pixels is an offset into a buffer. */
bool ut_gl_unpacks_from_buffer(const struct ut_gl_context *self);
bool ut_gl_packs_to_buffer(const struct ut_gl_context *self);
