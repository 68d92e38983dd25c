#include "framebuffers.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "images.h"
#include "interpose/names.h"

struct framebuffer {
    unsigned generation; /* of the shared objects when it was described; 0 after a change */
    struct ut_gl_target target;
};

/* A framebuffer is asked about by its name, or for 0 as the one that is bound for drawing. */
static GLint attachment_value(const struct ut_gl_driver *driver, GLuint named, GLenum attachment,
                              GLenum name)
{
    GLint value = 0;
    if (named)
        driver->GetNamedFramebufferAttachmentParameteriv(named, attachment, name, &value);
    else
        driver->GetFramebufferAttachmentParameteriv(GL_FRAMEBUFFER, attachment, name, &value);
    return value;
}

/* The window system's framebuffer. */

struct bits {
    GLint red, alpha, depth, stencil;
};

/* OpenGL 3 has replaced GL_RED_BITS and its like by questions about attachments. */
static struct bits default_bits(const struct ut_gl_driver *driver)
{
    if (driver->is_es || driver->has_legacy)
        return (struct bits){ut_gl_get(driver, GL_RED_BITS), ut_gl_get(driver, GL_ALPHA_BITS),
                             ut_gl_get(driver, GL_DEPTH_BITS), ut_gl_get(driver, GL_STENCIL_BITS)};
    const GLenum color = ut_gl_get(driver, GL_DOUBLEBUFFER) ? GL_BACK_LEFT : GL_FRONT_LEFT;
    const GLenum questions[][2] = {{color, GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE},
                                   {color, GL_FRAMEBUFFER_ATTACHMENT_ALPHA_SIZE},
                                   {GL_DEPTH, GL_FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE},
                                   {GL_STENCIL, GL_FRAMEBUFFER_ATTACHMENT_STENCIL_SIZE}};
    GLint sizes[UT_COUNT(questions)] = {0};
    for (size_t i = 0; i < UT_COUNT(questions); i++) {
        if (attachment_value(driver, 0, questions[i][0], GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE))
            sizes[i] = attachment_value(driver, 0, questions[i][0], questions[i][1]);
    }
    return (struct bits){sizes[0], sizes[1], sizes[2], sizes[3]};
}

static GLenum color_format_of(struct bits bits)
{
    switch (bits.red) {
    case 5:
        return bits.alpha ? GL_RGB5_A1 : GL_RGB565;
    case 8:
        return bits.alpha ? GL_RGBA8 : GL_RGB8;
    case 10:
        return bits.alpha ? GL_RGB10_A2 : GL_RGB10;
    default:
        return bits.alpha ? GL_RGBA : GL_RGB;
    }
}

static GLenum depth_format_of(struct bits bits)
{
    switch (bits.depth) {
    case 0:
        return bits.stencil ? GL_STENCIL_INDEX8 : GL_NONE;
    case 16:
        return GL_DEPTH_COMPONENT16;
    case 24:
        return bits.stencil ? GL_DEPTH24_STENCIL8 : GL_DEPTH_COMPONENT24;
    default:
        return bits.stencil ? GL_DEPTH_STENCIL : GL_DEPTH_COMPONENT32;
    }
}

static const struct ut_gl_target *describe_default(struct ut_gl_context *self, bool is_bound)
{
    struct ut_gl_target *target = &self->default_target;
    if (!target->color_formats.count && self->surface && is_bound) {
        const struct bits bits = default_bits(&self->driver);
        target->color_formats = (struct ut_gl_formats){1, {color_format_of(bits)}};
        target->depth_format = depth_format_of(bits);
        const GLint samples = ut_gl_get(&self->driver, GL_SAMPLES);
        target->samples = (uint32_t)UT_MAX(samples, 1);
    }
    return target;
}

void ut_gl_set_surface(struct ut_gl_context *self, uintptr_t surface, uint32_t width,
                       uint32_t height)
{
    if (surface != self->surface)
        self->default_target = (struct ut_gl_target){0};
    self->surface = surface;
    self->default_target.width = width;
    self->default_target.height = height;
}

/* Framebuffer objects. */

/* Returns the attached image's format, or false if nothing is attached there. */
static bool add_attachment(struct ut_gl_context *self, GLuint named, GLenum attachment,
                           struct ut_gl_target *target, struct ut_bytes *labels, GLenum *format)
{
    const struct ut_gl_driver *driver = &self->driver;
#define VALUE(name) attachment_value(driver, named, attachment, GL_FRAMEBUFFER_ATTACHMENT_##name)
    const GLenum type = (GLenum)VALUE(OBJECT_TYPE);
    if (type != GL_TEXTURE && type != GL_RENDERBUFFER)
        return false;
    GLint place[] = {(GLint)attachment, (GLint)type, VALUE(OBJECT_NAME), 0, 0, 0};
    if (type == GL_TEXTURE) {
        place[3] = VALUE(TEXTURE_LEVEL);
        place[4] = VALUE(TEXTURE_CUBE_MAP_FACE);
        place[5] = driver->version >= 30 ? VALUE(TEXTURE_LAYER) : 0;
    }
#undef VALUE
    target->identity = ut_hash_bytes(place, sizeof(place), target->identity);
    ut_names_add_to_list(&self->shared->labels, ut_gl_key(type, (GLuint)place[2]), "+", labels);

    const struct ut_gl_image image = ut_gl_image_find(self, type, (GLuint)place[2], place[3]);
    if (image.width) {
        target->width = target->width ? UT_MIN(target->width, image.width) : image.width;
        target->height = target->height ? UT_MIN(target->height, image.height) : image.height;
        target->samples = UT_MAX(target->samples, image.samples);
    }
    *format = image.format;
    return true;
}

static void describe_object(struct ut_gl_context *self, GLuint name, bool is_bound,
                            struct ut_gl_target *target)
{
    *target = (struct ut_gl_target){.identity = name, .samples = 1, .framebuffer = name};
    const GLuint named = is_bound ? 0 : name;
    struct ut_bytes labels = {0};
    struct ut_gl_formats *colors = &target->color_formats;
    for (GLint i = 0; i < UT_MIN(self->driver.color_attachments, UT_GL_MAX_COLOR_ATTACHMENTS); i++)
        colors->count += add_attachment(self, named, GL_COLOR_ATTACHMENT0 + (GLenum)i, target,
                                        &labels, &colors->formats[colors->count]);
    if (!add_attachment(self, named, GL_DEPTH_ATTACHMENT, target, &labels, &target->depth_format))
        add_attachment(self, named, GL_STENCIL_ATTACHMENT, target, &labels, &target->depth_format);

    if (!ut_names_copy(&self->labels, ut_gl_key(GL_FRAMEBUFFER, name), target->attachments,
                       sizeof(target->attachments)))
        (void)snprintf(target->attachments, sizeof(target->attachments), "%s",
                       ut_name_list_text(&labels));
    ut_bytes_fini(&labels);
}

/* For a framebuffer with no attachment, or with only imported textures. */
static void take_viewport_size(const struct ut_gl_driver *driver, struct ut_gl_target *target)
{
    GLint viewport[4] = {0};
    driver->GetIntegerv(GL_VIEWPORT, viewport);
    target->width = (uint32_t)viewport[2];
    target->height = (uint32_t)viewport[3];
}

const struct ut_gl_target *ut_gl_describe_framebuffer(struct ut_gl_context *self, GLuint name)
{
    static const struct ut_gl_target unknown;
    const unsigned generation = self->shared->generation;
    struct framebuffer *known = ut_map_get(&self->framebuffers, name);
    if (known && known->generation == generation)
        return &known->target;
    if (!name && self->default_target.color_formats.count)
        return &self->default_target;

    /* If the program's last bind failed, our questions must fit what really is bound. */
    const bool is_bound = name == self->draw_framebuffer;
    self->draw_framebuffer = (GLuint)ut_gl_get(&self->driver, GL_DRAW_FRAMEBUFFER_BINDING);
    name = is_bound ? self->draw_framebuffer : name;
    if (!name)
        return describe_default(self, !self->draw_framebuffer);
    if ((!is_bound && !(self->driver.IsFramebuffer && self->driver.IsFramebuffer(name))) ||
        !(known = ut_gl_find_or_add(&self->framebuffers, name, sizeof(*known))))
        return &unknown;

    describe_object(self, name, is_bound, &known->target);
    known->generation = known->target.width ? generation : 0;
    if (!known->target.width)
        take_viewport_size(&self->driver, &known->target);
    return &known->target;
}

void ut_gl_change_framebuffer(struct ut_gl_context *self, GLuint name)
{
    struct framebuffer *known = ut_map_get(&self->framebuffers, name);
    if (known)
        known->generation = 0;
    ut_gl_note_target_change(self);
}

void ut_gl_delete_framebuffers(struct ut_gl_context *self, GLsizei count, const GLuint *names)
{
    for (GLsizei i = 0; names && i < count; i++) {
        free(ut_map_remove(&self->framebuffers, names[i]));
        ut_names_set(&self->labels, ut_gl_key(GL_FRAMEBUFFER, names[i]), NULL);
        if (names[i] == self->draw_framebuffer)
            ut_gl_bind_framebuffer(self, GL_DRAW_FRAMEBUFFER, 0);
        if (names[i] == self->read_framebuffer)
            self->read_framebuffer = 0;
    }
}
