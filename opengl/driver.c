#include "driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/words.h"

#define LOAD(name) driver->name = (PFN_gl##name)system->get_proc_address("gl" #name)

/* OpenGL ES has timer queries only as an extension. */
#define QUERY_FUNCTION(name) \
    ((PFN_gl##name)system->get_proc_address(driver->is_es ? "gl" #name "EXT" : "gl" #name))

static const char *get_string(const struct ut_gl_driver *driver, GLenum name)
{
    const char *text = (const char *)driver->GetString(name);
    return text ? text : "";
}

bool ut_gl_driver_has(const struct ut_gl_driver *driver, const char *extension)
{
    if (driver->version >= 30) {
        for (GLint i = ut_gl_get(driver, GL_NUM_EXTENSIONS); i-- > 0;) {
            const char *name = (const char *)driver->GetStringi(GL_EXTENSIONS, (GLuint)i);
            if (name && strcmp(name, extension) == 0)
                return true;
        }
        return false;
    }
    const char *list = get_string(driver, GL_EXTENSIONS);
    for (struct ut_text name; ut_next_word(&list, " ", &name);) {
        if (ut_text_equal(name, ut_text_of(extension)))
            return true;
    }
    return false;
}

/* A version of 0 means that no version has it. */
static bool has_feature(const struct ut_gl_driver *driver, unsigned desktop, unsigned es,
                        const char *extension)
{
    const unsigned since = driver->is_es ? es : desktop;
    return (since && driver->version >= since) || ut_gl_driver_has(driver, extension);
}

/* The text is "4.5 ...", "OpenGL ES 3.2 ..." or "OpenGL ES-CM 1.1 ...". */
static void read_version(struct ut_gl_driver *driver)
{
    const char *text = get_string(driver, GL_VERSION);
    driver->is_es = strncmp(text, "OpenGL ES", strlen("OpenGL ES")) == 0;
    char *end;
    const unsigned long major = strtoul(text + strcspn(text, "0123456789"), &end, 10);
    driver->version = (unsigned)(10 * major + (*end == '.' ? strtoul(end + 1, NULL, 10) : 0));
}

static bool has_legacy(const struct ut_gl_driver *driver)
{
    if (driver->is_es || driver->version < 30)
        return !driver->is_es;
    if (ut_gl_get(driver, GL_CONTEXT_FLAGS) & GL_CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT)
        return false;
    if (driver->version >= 32)
        return ut_gl_get(driver, GL_CONTEXT_PROFILE_MASK) & GL_CONTEXT_COMPATIBILITY_PROFILE_BIT;
    return driver->version == 30 || ut_gl_driver_has(driver, "GL_ARB_compatibility");
}

static void find_timer_queries(struct ut_gl_driver *driver,
                               const struct ut_gl_window_system *system)
{
    driver->has_disjoint = driver->is_es && ut_gl_driver_has(driver, "GL_EXT_disjoint_timer_query");
    if (driver->is_es ? !driver->has_disjoint
                      : !has_feature(driver, 33, 0, "GL_ARB_timer_query") ||
                            !has_feature(driver, 30, 0, "GL_ARB_framebuffer_object"))
        return;
    driver->GenQueries = QUERY_FUNCTION(GenQueries);
    driver->GetQueryObjectui64v = QUERY_FUNCTION(GetQueryObjectui64v);
    driver->GetQueryObjectuiv = QUERY_FUNCTION(GetQueryObjectuiv);
    driver->QueryCounter = QUERY_FUNCTION(QueryCounter);
    if (!driver->is_es || driver->version >= 30)
        LOAD(GetInteger64v);

    driver->BeginQuery = QUERY_FUNCTION(BeginQuery);
    driver->EndQuery = QUERY_FUNCTION(EndQuery);
    driver->GetQueryiv = QUERY_FUNCTION(GetQueryiv);
    driver->has_statistics = has_feature(driver, 46, 0, "GL_ARB_pipeline_statistics_query");

    GLint bits = 0;
    driver->GetQueryiv(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
    driver->timestamp_bits = (unsigned)bits;
}

void ut_gl_driver_init(struct ut_gl_driver *driver, const struct ut_gl_window_system *system)
{
    *driver = (struct ut_gl_driver){.color_attachments = 1};
    LOAD(BindBuffer);
    LOAD(Finish);
    LOAD(GetFramebufferAttachmentParameteriv);
    LOAD(GetIntegerv);
    LOAD(GetProgramiv);
    LOAD(GetRenderbufferParameteriv);
    LOAD(GetString);
    LOAD(GetStringi);

    read_version(driver);
    (void)snprintf(driver->renderer, sizeof(driver->renderer), "%s",
                   get_string(driver, GL_RENDERER));
    driver->has_legacy = has_legacy(driver);
    driver->has_pixel_buffers = has_feature(driver, 21, 30, "GL_NV_pixel_buffer_object");
    driver->has_query_buffers = has_feature(driver, 44, 0, "GL_ARB_query_buffer_object");
    if (has_feature(driver, 30, 30, "GL_ARB_framebuffer_object"))
        driver->color_attachments = ut_gl_get(driver, GL_MAX_COLOR_ATTACHMENTS);
    if (has_feature(driver, 43, 32, "GL_KHR_debug")) {
        driver->max_group_depth = ut_gl_get(driver, GL_MAX_DEBUG_GROUP_STACK_DEPTH);
        driver->max_message_length = ut_gl_get(driver, GL_MAX_DEBUG_MESSAGE_LENGTH);
    }
    if (has_feature(driver, 45, 0, "GL_ARB_direct_state_access")) {
        LOAD(GetNamedFramebufferAttachmentParameteriv);
        LOAD(IsFramebuffer);
    }
    find_timer_queries(driver, system);
}
