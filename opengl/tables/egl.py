"""The EGL commands that the interposer hooks or calls. Distributions package no egl.xml."""

SURFACE = "EGLDisplay dpy, EGLSurface surface"
WAIT = "EGLDisplay dpy, EGLSync sync, EGLint flags, EGLTime timeout"
DAMAGE = f"{SURFACE}, const EGLint *rects, EGLint n_rects"

EGL_PROTOTYPES = [
    "ut_gl_function eglGetProcAddress(const char *procName)",
    "EGLContext eglCreateContext(EGLDisplay dpy, EGLConfig config, EGLContext share_context, "
    "const EGLint *attrib_list)",
    "EGLBoolean eglDestroyContext(EGLDisplay dpy, EGLContext ctx)",
    "EGLBoolean eglMakeCurrent(EGLDisplay dpy, EGLSurface draw, EGLSurface read, EGLContext ctx)",
    "EGLContext eglGetCurrentContext()",
    "EGLBoolean eglReleaseThread()",
    "EGLBoolean eglTerminate(EGLDisplay dpy)",
    f"EGLBoolean eglDestroySurface({SURFACE})",
    f"EGLBoolean eglQuerySurface({SURFACE}, EGLint attribute, EGLint *value)",
    "EGLBoolean eglSwapInterval(EGLDisplay dpy, EGLint interval)",
    f"EGLBoolean eglSwapBuffers({SURFACE})",
    f"EGLBoolean eglSwapBuffersWithDamageKHR({DAMAGE})",
    f"EGLBoolean eglSwapBuffersWithDamageEXT({DAMAGE})",
    f"EGLBoolean eglPostSubBufferNV({SURFACE}, EGLint x, EGLint y, EGLint width, EGLint height)",
    "EGLSync eglCreateSync(EGLDisplay dpy, EGLenum type, const EGLAttrib *attrib_list)",
    "EGLSync eglCreateSyncKHR(EGLDisplay dpy, EGLenum type, const EGLint *attrib_list)",
    f"EGLint eglClientWaitSync({WAIT})",
    f"EGLint eglClientWaitSyncKHR({WAIT})",
    "EGLBoolean eglWaitClient()",
    "EGLBoolean eglWaitGL()",
]
