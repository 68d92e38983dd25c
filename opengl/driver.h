/* What one context's driver can do, and the functions that the interposer calls in it. They are
 * only called where they cannot fail, because an error would reach the program. */
#pragma once

#include <stdbool.h>

#include "window_system.h"

struct ut_gl_driver {
    char renderer[96];
    unsigned version; /* 45 for 4.5 */
    bool is_es;
    bool has_legacy; /* display lists and glBegin */
    bool has_pixel_buffers, has_query_buffers, has_disjoint, has_statistics;
    unsigned timestamp_bits; /* 0 without timer queries */
    GLint color_attachments;
    GLint max_group_depth, max_message_length; /* 0 without KHR_debug */

    PFN_glBeginQuery BeginQuery;
    PFN_glBindBuffer BindBuffer;
    PFN_glEndQuery EndQuery;
    PFN_glFinish Finish;
    PFN_glGenQueries GenQueries;
    PFN_glGetFramebufferAttachmentParameteriv GetFramebufferAttachmentParameteriv;
    PFN_glGetInteger64v GetInteger64v; /* NULL if it cannot read the GPU's clock */
    PFN_glGetIntegerv GetIntegerv;
    PFN_glGetNamedFramebufferAttachmentParameteriv GetNamedFramebufferAttachmentParameteriv;
    PFN_glGetProgramiv GetProgramiv;
    PFN_glGetQueryiv GetQueryiv;
    PFN_glGetQueryObjectui64v GetQueryObjectui64v;
    PFN_glGetQueryObjectuiv GetQueryObjectuiv;
    PFN_glGetRenderbufferParameteriv GetRenderbufferParameteriv;
    PFN_glGetString GetString;
    PFN_glGetStringi GetStringi;
    PFN_glIsFramebuffer IsFramebuffer; /* NULL if framebuffers cannot be asked about by name */
    PFN_glQueryCounter QueryCounter;
};

/* These need the context to be current. */

void ut_gl_driver_init(struct ut_gl_driver *driver, const struct ut_gl_window_system *system);

bool ut_gl_driver_has(const struct ut_gl_driver *driver, const char *extension);

static inline GLint ut_gl_get(const struct ut_gl_driver *driver, GLenum name)
{
    GLint value = 0;
    driver->GetIntegerv(name, &value);
    return value;
}

/* While a buffer is bound there, the driver writes a query's result into it. */
static inline GLuint ut_gl_query_buffer(const struct ut_gl_driver *driver)
{
    return driver->has_query_buffers ? (GLuint)ut_gl_get(driver, GL_QUERY_BUFFER_BINDING) : 0;
}
