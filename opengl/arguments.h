/* The types of the tracepoints' arguments. */
#pragma once

#include "gl_api.h"
#include "interpose/value_text.h"

#define UT_GL_MAX_COLOR_ATTACHMENTS 8

/* One level of a texture, or a renderbuffer. Zeroed means unknown. */
struct ut_gl_image {
    uint32_t width, height;
    GLenum format;
    uint32_t samples;
};

struct ut_gl_formats {
    uint32_t count;
    GLenum formats[UT_GL_MAX_COLOR_ATTACHMENTS];
};

/* What a pass renders to. */
struct ut_gl_target {
    uint64_t identity; /* a hash of the framebuffer and of what is attached to it */
    uint32_t width, height, samples;
    GLuint framebuffer;
    struct ut_gl_formats color_formats;
    GLenum depth_format;
    char attachments[128]; /* the framebuffer's label, or else those of its images */
};

static inline struct ut_value_text ut_gl_formats_text(const struct ut_gl_formats *list)
{
    return ut_enum_list_text(list->formats, list->count, ut_gl_name_format);
}

static inline uint32_t ut_gl_distance(GLint a, GLint b)
{
    return a < b ? (uint32_t)b - (uint32_t)a : (uint32_t)a - (uint32_t)b;
}
