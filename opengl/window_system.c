#include "window_system.h"

#include <stdatomic.h>

#include "base/thread.h"

static _Atomic ut_gl_system_lookup find_in_system;

#define SYSTEM(name) ((PFN_##name)find_in_system(#name))

void ut_gl_window_systems_init(ut_gl_system_lookup lookup)
{
    find_in_system = lookup;
}

/* EGL. */

static ut_gl_function egl_get_proc_address(const char *name)
{
    const ut_gl_function found = SYSTEM(eglGetProcAddress)(name);
    /* Before version 1.5, EGL gives only the functions of extensions. */
    return found ? found : (ut_gl_function)find_in_system(name);
}

static void egl_query_size(void *display, uintptr_t surface, uint32_t *width, uint32_t *height)
{
    const PFN_eglQuerySurface query = SYSTEM(eglQuerySurface);
    EGLSurface handle = (EGLSurface)surface; /* NOLINT(performance-no-int-to-ptr) */
    query(display, handle, EGL_WIDTH, (EGLint *)width);
    query(display, handle, EGL_HEIGHT, (EGLint *)height);
}

struct loan {
    PFN_eglMakeCurrent make_current;
    PFN_eglReleaseThread release_thread;
    void *display, *context;
    void (*run)(void *data);
    void *data;
};

static void *run_loan(void *data)
{
    const struct loan *loan = data;
    if (loan->make_current(loan->display, NULL, NULL, loan->context))
        loan->run(loan->data);
    loan->release_thread();
    return NULL;
}

/* A thread of its own leaves the caller's current context, bound API and error as they are. */
static void egl_borrow(void *display, void *context, void (*run)(void *data), void *data)
{
    struct loan loan = {
        SYSTEM(eglMakeCurrent), SYSTEM(eglReleaseThread), display, context, run, data};
    pthread_t thread;
    if (ut_thread_start(&thread, "utrace-opengl", run_loan, &loan) == 0)
        pthread_join(thread, NULL);
}

static bool egl_is_current(void *context)
{
    return SYSTEM(eglGetCurrentContext)() == context;
}

const struct ut_gl_window_system ut_gl_egl = {
    .get_proc_address = egl_get_proc_address,
    .query_size = egl_query_size,
    .borrow = egl_borrow,
    .is_current = egl_is_current,
};

/* GLX. */

static ut_gl_function glx_get_proc_address(const char *name)
{
    return SYSTEM(glXGetProcAddressARB)((const GLubyte *)name);
}

static void glx_query_size(void *display, uintptr_t surface, uint32_t *width, uint32_t *height)
{
    const PFN_glXQueryDrawable query = SYSTEM(glXQueryDrawable);
    query(display, surface, GLX_WIDTH, width);
    query(display, surface, GLX_HEIGHT, height);
}

/* Returns NULL if the context's configuration has no pbuffers. A context that was made from a
 * visual may know only that. */
static GLXFBConfig find_pbuffer_config(void *display, void *context)
{
    int attribute = GLX_FBCONFIG_ID, wanted = 0, screen = 0, count = 0;
    SYSTEM(glXQueryContext)(display, context, GLX_SCREEN, &screen);
    SYSTEM(glXQueryContext)(display, context, attribute, &wanted);
    if (wanted <= 0) {
        attribute = GLX_VISUAL_ID;
        SYSTEM(glXQueryContext)(display, context, attribute, &wanted);
    }
    int (*const free_list)(void *) = (int (*)(void *))find_in_system("XFree");
    GLXFBConfig *configs =
        wanted > 0 && free_list ? SYSTEM(glXGetFBConfigs)(display, screen, &count) : NULL;
    if (!configs)
        return NULL;
    const PFN_glXGetFBConfigAttrib get = SYSTEM(glXGetFBConfigAttrib);
    GLXFBConfig found = NULL;
    for (int i = 0; i < count && !found; i++) {
        int id = 0, types = 0;
        get(display, configs[i], attribute, &id);
        get(display, configs[i], GLX_DRAWABLE_TYPE, &types);
        found = id == wanted && (types & GLX_PBUFFER_BIT) ? configs[i] : NULL;
    }
    free_list((void *)configs);
    return found;
}

/* It stays on this thread, which may hold the display's lock. The context's window may be gone, and
 * so may that of another context which would have to be made current again. */
static void glx_borrow(void *display, void *context, void (*run)(void *data), void *data)
{
    GLXFBConfig config =
        SYSTEM(glXGetCurrentContext)() ? NULL : find_pbuffer_config(display, context);
    const int size[] = {GLX_PBUFFER_WIDTH, 1, GLX_PBUFFER_HEIGHT, 1, 0};
    const GLXPbuffer pbuffer = config ? SYSTEM(glXCreatePbuffer)(display, config, size) : 0;
    if (!pbuffer)
        return;
    if (SYSTEM(glXMakeContextCurrent)(display, pbuffer, pbuffer, context)) {
        run(data);
        SYSTEM(glXMakeContextCurrent)(display, 0, 0, NULL);
    }
    SYSTEM(glXDestroyPbuffer)(display, pbuffer);
}

static bool glx_is_current(void *context)
{
    return SYSTEM(glXGetCurrentContext)() == context;
}

static void (*_Atomic on_display_close)(void *display);

static int close_display(void *display, void *codes)
{
    (void)codes;
    on_display_close(display);
    return 0;
}

/* Xlib calls the newest extension first, so GLX still works in our callback. */
static void glx_watch_display(void *display, void (*closing)(void *display))
{
    /* XExtCodes starts with the extension's number. */
    int *(*const add_extension)(void *) = (int *(*)(void *))find_in_system("XAddExtension");
    void *(*const set_close)(void *, int, int (*)(void *, void *)) =
        (__typeof__(set_close))find_in_system("XESetCloseDisplay");
    const int *codes = add_extension && set_close ? add_extension(display) : NULL;
    on_display_close = closing;
    if (codes)
        set_close(display, *codes, close_display);
}

const struct ut_gl_window_system ut_gl_glx = {
    .get_proc_address = glx_get_proc_address,
    .query_size = glx_query_size,
    .borrow = glx_borrow,
    .is_current = glx_is_current,
    .watch_display = glx_watch_display,
};
