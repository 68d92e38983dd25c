/* A library that keeps commands in variables of their own names, as hand-written loaders do. It
 * clears a pbuffer twice, and prints a pixel. */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <stdio.h>

#define GL_COLOR_BUFFER_BIT 0x4000
#define GL_RGBA 0x1908
#define GL_UNSIGNED_BYTE 0x1401

void (*glClearColor)(float, float, float, float);
void (*glClear)(unsigned);
void (*glReadPixels)(int, int, int, int, unsigned, unsigned, void *);

static struct {
    const char *name;
    void *variable;
} commands[] = {{"glClearColor", (void *)&glClearColor}, {"glReadPixels", (void *)&glReadPixels}};

int main(void)
{
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    EGLConfig config;
    eglInitialize(display, NULL, NULL);
    eglChooseConfig(display,
                    (EGLint[]){EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RED_SIZE, 8, EGL_NONE},
                    &config, 1, &(EGLint){0});
    EGLSurface surface = eglCreatePbufferSurface(
        display, config, (EGLint[]){EGL_WIDTH, 80, EGL_HEIGHT, 60, EGL_NONE});
    EGLContext context = eglCreateContext(display, config, EGL_NO_CONTEXT,
                                          (EGLint[]){EGL_CONTEXT_MAJOR_VERSION, 2, EGL_NONE});
    if (!eglMakeCurrent(display, surface, surface, context) || glClear)
        return 1;
    glClear = (void (*)(unsigned))eglGetProcAddress("glClear");
    for (int i = 0; i < 2; i++)
        *(void (**)(void))commands[i].variable = eglGetProcAddress(commands[i].name);

    unsigned pixel = 0;
    glClearColor(1, 0, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    glClear(GL_COLOR_BUFFER_BIT);
    glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &pixel);
    printf("%06x\n", pixel & 0xffffff);
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    return !eglDestroyContext(display, context);
}
