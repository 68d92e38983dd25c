#include "stage.h"

#include <EGL/eglext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

EGLDisplay display;
EGLSurface surface;
static EGLConfig config;

void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "failed: %s\n", what);
    exit(EXIT_FAILURE);
}

EGLContext create_context(enum profile profile, EGLContext shares_with)
{
    const EGLint core[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    const EGLint es[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
    eglBindAPI(profile == ES ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    EGLContext context = eglCreateContext(display, config, shares_with,
                                          profile == CORE ? core
                                          : profile == ES ? es
                                                          : NULL);
    require(context, "eglCreateContext");
    return context;
}

/* The text is left out, since it may hold the driver's name for a query. */
static void print_error(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length,
                        const GLchar *text, const void *data)
{
    (void)source, (void)id, (void)severity, (void)length, (void)data;
    if (type == GL_DEBUG_TYPE_ERROR)
        printf("%.*s\n", (int)strcspn(text, "("), text);
}

void make_current(EGLContext context)
{
    EGLSurface target = context ? surface : NULL;
    require(eglMakeCurrent(display, target, target, context), "eglMakeCurrent");
    if (!context)
        return;
    glDebugMessageCallback(print_error, NULL);
    glEnable(GL_DEBUG_OUTPUT);
    glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
}

EGLContext start(enum profile profile)
{
    EGLContext context = create_context(profile, NULL);
    make_current(context);
    GLuint array;
    glGenVertexArrays(1, &array);
    glBindVertexArray(array);
    return context;
}

GLuint create_target(int width, int height, GLenum format, const char *label)
{
    GLuint texture, framebuffer;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexStorage2D(GL_TEXTURE_2D, 2, format, width, height);
    if (label)
        glObjectLabel(GL_TEXTURE, texture, -1, label);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    return framebuffer;
}

static void attach(GLuint program, GLenum stage, int steps, const char *body)
{
    const bool is_es = strstr((const char *)glGetString(GL_VERSION), "ES");
    char head[256];
    snprintf(head, sizeof(head),
             "#version %s\nprecision highp float;\n"
             "float churn(float x) { for (int i = 0; i < %d; i++) x = sin(x) + 0.5; return x; }\n",
             is_es ? "310 es" : "430", steps);
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 2, (const char *[]){head, body}, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

static GLuint link_program(GLuint program, const char *label)
{
    glLinkProgram(program);
    if (label)
        glObjectLabel(GL_PROGRAM, program, -1, label);
    glUseProgram(program);
    return program;
}

GLuint create_program(int steps, const char *label)
{
    const GLuint program = glCreateProgram();
    attach(program, GL_VERTEX_SHADER, 0,
           "void main() { int i = gl_VertexID % 3;\n"
           "    gl_Position = vec4(i == 1 ? 3.0 : -1.0, i == 2 ? 3.0 : -1.0, 0.0, 1.0); }");
    attach(program, GL_FRAGMENT_SHADER, steps,
           "out vec4 color; void main() { color = vec4(fract(churn(gl_FragCoord.x * 0.1))); }");
    return link_program(program, label);
}

GLuint create_kernel(int steps, const char *label)
{
    const GLuint program = glCreateProgram();
    attach(program, GL_COMPUTE_SHADER, steps,
           "layout(local_size_x = 32) in; layout(std430, binding = 0) buffer b { float data[]; };\n"
           "void main() { uint i = gl_LocalInvocationIndex; data[i] = churn(data[i]); }");
    return link_program(program, label);
}

void draw(void)
{
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

void swap(void)
{
    require(eglSwapBuffers(display, surface), "eglSwapBuffers");
}

void print_pixels(void)
{
    unsigned pixels[16 * 16] = {0}, sum = 0;
    glReadPixels(0, 0, 16, 16, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    for (int i = 0; i < 16 * 16; i++)
        sum = sum * 31 + pixels[i];
    printf("pixels %08x\n", sum);
}

int main(int argc, char **argv)
{
    const struct scene *scene = argc == 2 ? find_scene(argv[1]) : NULL;
    require(scene, "the argument is a scene");

    display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    require(eglInitialize(display, NULL, NULL), "eglInitialize");
    /* clang-format off */
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
                             EGL_ALPHA_SIZE, 8, EGL_DEPTH_SIZE, 24, EGL_STENCIL_SIZE, 8, EGL_NONE};
    /* clang-format on */
    EGLint count = 0;
    require(eglChooseConfig(display, wanted, &config, 1, &count) && count, "eglChooseConfig");
    surface = eglCreatePbufferSurface(display, config,
                                      (EGLint[]){EGL_WIDTH, WIDTH, EGL_HEIGHT, HEIGHT, EGL_NONE});
    scene->play();
    return EXIT_SUCCESS;
}
