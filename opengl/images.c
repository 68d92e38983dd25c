#include "images.h"

#include <stdlib.h>

#include "interpose/names.h"

#define MAX_LEVEL 31

/* Returns 0 for a proxy, and for a target that this context may lack. */
static GLenum binding_of(const struct ut_gl_driver *driver, GLenum target)
{
    if (target >= GL_TEXTURE_CUBE_MAP_POSITIVE_X && target <= GL_TEXTURE_CUBE_MAP_NEGATIVE_Z)
        target = GL_TEXTURE_CUBE_MAP;
    static const struct {
        GLenum target, binding;
        unsigned desktop, es; /* the first version that has it */
    } targets[] = {
        {GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D, 11, 11},
        {GL_TEXTURE_CUBE_MAP, GL_TEXTURE_BINDING_CUBE_MAP, 13, 20},
        {GL_TEXTURE_3D, GL_TEXTURE_BINDING_3D, 12, 30},
        {GL_TEXTURE_2D_ARRAY, GL_TEXTURE_BINDING_2D_ARRAY, 30, 30},
        {GL_TEXTURE_2D_MULTISAMPLE, GL_TEXTURE_BINDING_2D_MULTISAMPLE, 32, 31},
        {GL_TEXTURE_2D_MULTISAMPLE_ARRAY, GL_TEXTURE_BINDING_2D_MULTISAMPLE_ARRAY, 32, 32},
        {GL_TEXTURE_CUBE_MAP_ARRAY, GL_TEXTURE_BINDING_CUBE_MAP_ARRAY, 40, 32},
        {GL_TEXTURE_RECTANGLE, GL_TEXTURE_BINDING_RECTANGLE, 31, UINT32_MAX},
        {GL_TEXTURE_1D, GL_TEXTURE_BINDING_1D, 11, UINT32_MAX},
        {GL_TEXTURE_1D_ARRAY, GL_TEXTURE_BINDING_1D_ARRAY, 30, UINT32_MAX},
    };
    for (size_t i = 0; i < UT_COUNT(targets); i++) {
        if (targets[i].target == target &&
            driver->version >= (driver->is_es ? targets[i].es : targets[i].desktop))
            return targets[i].binding;
    }
    return 0;
}

/* The driver is not asked in glBegin, where that is an error, or where nothing can be timed. */
static bool may_ask(const struct ut_gl_context *self)
{
    return self->driver.timestamp_bits && !self->is_in_begin;
}

static GLuint texture_name(const struct ut_gl_context *self, GLenum target, GLuint texture)
{
    const GLenum binding = texture || !may_ask(self) ? 0 : binding_of(&self->driver, target);
    return binding ? (GLuint)ut_gl_get(&self->driver, binding) : texture;
}

/* Does not replace a known image if `is_guess`. */
static void store(struct ut_gl_shared *shared, uint64_t key, struct ut_gl_image image,
                  bool is_guess)
{
    pthread_mutex_lock(&shared->lock);
    struct ut_gl_image *known = ut_gl_find_or_add(&shared->images, key, sizeof(*known));
    if (known && !(is_guess && known->width) && memcmp(known, &image, sizeof(image)) != 0) {
        *known = image;
        shared->generation++;
    }
    pthread_mutex_unlock(&shared->lock);
}

void ut_gl_texture_define(struct ut_gl_context *self, GLenum target, GLuint texture, GLint level,
                          struct ut_gl_image image)
{
    const GLuint name = texture_name(self, target, texture);
    if (!name || level < 0 || level > MAX_LEVEL)
        return;
    image.width <<= level;
    image.height <<= level;
    store(self->shared, ut_gl_key(GL_TEXTURE, name), image, level > 0);
}

void ut_gl_texture_view(struct ut_gl_context *self, GLuint view, GLuint texture, GLenum format,
                        GLuint first_level)
{
    struct ut_gl_image image = ut_gl_image_find(self, GL_TEXTURE, texture, (GLint)first_level);
    image.format = format;
    store(self->shared, ut_gl_key(GL_TEXTURE, view), image, false);
}

static uint32_t renderbuffer_value(const struct ut_gl_driver *driver, GLenum name)
{
    GLint value = 0;
    driver->GetRenderbufferParameteriv(GL_RENDERBUFFER, name, &value);
    return (uint32_t)value;
}

void ut_gl_renderbuffer_define(struct ut_gl_context *self, GLuint renderbuffer,
                               struct ut_gl_image image)
{
    const struct ut_gl_driver *driver = &self->driver;
    if (!renderbuffer) {
        renderbuffer = may_ask(self) ? (GLuint)ut_gl_get(driver, GL_RENDERBUFFER_BINDING) : 0;
        if (!renderbuffer)
            return;
        if (!image.width)
            image = (struct ut_gl_image){
                .width = renderbuffer_value(driver, GL_RENDERBUFFER_WIDTH),
                .height = renderbuffer_value(driver, GL_RENDERBUFFER_HEIGHT),
                .format = renderbuffer_value(driver, GL_RENDERBUFFER_INTERNAL_FORMAT)};
    }
    store(self->shared, ut_gl_key(GL_RENDERBUFFER, renderbuffer), image, false);
}

void ut_gl_images_delete(struct ut_gl_context *self, GLenum type, GLsizei count,
                         const GLuint *names)
{
    struct ut_gl_shared *shared = self->shared;
    pthread_mutex_lock(&shared->lock);
    for (GLsizei i = 0; names && i < count; i++) {
        free(ut_map_remove(&shared->images, ut_gl_key(type, names[i])));
        ut_names_set(&shared->labels, ut_gl_key(type, names[i]), NULL);
    }
    shared->generation++;
    pthread_mutex_unlock(&shared->lock);
}

struct ut_gl_image ut_gl_image_find(struct ut_gl_context *self, GLenum type, GLuint name,
                                    GLint level)
{
    pthread_mutex_lock(&self->shared->lock);
    const struct ut_gl_image *known = ut_map_get(&self->shared->images, ut_gl_key(type, name));
    struct ut_gl_image image = known ? *known : (struct ut_gl_image){0};
    pthread_mutex_unlock(&self->shared->lock);
    if (image.width && level > 0 && level <= MAX_LEVEL) {
        image.width = UT_MAX(image.width >> level, 1);
        image.height = UT_MAX(image.height >> level, 1);
    }
    return image;
}

struct ut_gl_image ut_gl_texture_image(struct ut_gl_context *self, GLenum target, GLuint texture,
                                       GLint level)
{
    return ut_gl_image_find(self, GL_TEXTURE, texture_name(self, target, texture), level);
}

static bool is_bound(const struct ut_gl_context *self, GLenum binding)
{
    return self->driver.has_pixel_buffers && !self->is_in_begin &&
           ut_gl_get(&self->driver, binding);
}

bool ut_gl_unpacks_from_buffer(const struct ut_gl_context *self)
{
    return is_bound(self, GL_PIXEL_UNPACK_BUFFER_BINDING);
}

bool ut_gl_packs_to_buffer(const struct ut_gl_context *self)
{
    return is_bound(self, GL_PIXEL_PACK_BUFFER_BINDING);
}
