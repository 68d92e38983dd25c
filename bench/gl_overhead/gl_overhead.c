/* OpenGL under the interposer, against a program that takes the same timestamps itself.
 *
 * Both run in one process, in alternate rounds, each with a context of its own. The interposer is
 * preloaded, and the baseline gets its functions from the C library's own dlsym(), so no hook sees
 * it. The argument is the utrace command. */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

/* clang-format off */
#define FUNCTIONS(F)                                                                              \
    F(eglBindAPI) F(eglCreateContext) F(eglGetPlatformDisplay) F(eglInitialize) F(eglMakeCurrent) \
    F(glAttachShader) F(glBindFramebuffer) F(glBindTexture) F(glClear) F(glCompileShader)         \
    F(glCreateProgram) F(glCreateShader) F(glDrawArrays) F(glFinish) F(glFlush)                   \
    F(glFramebufferTexture2D) F(glGenFramebuffers) F(glGenQueries) F(glGenTextures)               \
    F(glGetQueryObjectui64v) F(glGetString) F(glLinkProgram) F(glQueryCounter) F(glShaderSource)  \
    F(glTexStorage2D) F(glUseProgram) F(glViewport)
/* clang-format on */

enum {
    SIZE = 128,
    PASSES = 4,
    DRAWS_IN_PASS = 8,
    FRAMES_IN_ROUND = 5,
    CALLS_IN_ROUND = 100000,
};

#define TRACE "gl_overhead.pftrace"
#define BUDGET 1.03
#define UNTIMED_BUDGET_NS 5

struct side {
#define MEMBER(name) __typeof__(name) *(name);
    FUNCTIONS(MEMBER)
    bool times_itself, flushes;
    EGLDisplay display;
    EGLContext context;
    GLuint program, targets[PASSES], queries[2 * PASSES];
};

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "gl_overhead: %s\n", what);
    exit(EXIT_FAILURE);
}

static void attach(const struct side *gl, GLenum stage, const char *source)
{
    const GLuint shader = gl->glCreateShader(stage);
    gl->glShaderSource(shader, 1, &source, NULL);
    gl->glCompileShader(shader);
    gl->glAttachShader(gl->program, shader);
}

static void enter(void *data)
{
    const struct side *gl = data;
    require(gl->eglMakeCurrent(gl->display, NULL, NULL, gl->context), "cannot use the context");
}

static void leave(void *data)
{
    const struct side *gl = data;
    gl->glFinish();
    gl->eglMakeCurrent(gl->display, NULL, NULL, NULL);
}

static void open_side(struct side *gl, void *(*look_up)(void *, const char *))
{
    void *library = dlopen("libEGL.so.1", RTLD_NOW);
    require(library && look_up, "there is no EGL");
    const PFNEGLGETPROCADDRESSPROC get = look_up(library, "eglGetProcAddress");
#define LOAD(name) gl->name = (__typeof__(gl->name))get(#name);
    FUNCTIONS(LOAD)
    gl->display = gl->eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    require(gl->eglInitialize(gl->display, NULL, NULL), "there is no display");
    gl->eglBindAPI(EGL_OPENGL_API);
    gl->context = gl->eglCreateContext(gl->display, EGL_NO_CONFIG_KHR, NULL, NULL);
    enter(gl);

    gl->flushes = strncmp((const char *)gl->glGetString(GL_RENDERER), "llvmpipe", 8) == 0;
    gl->program = gl->glCreateProgram();
    attach(gl, GL_VERTEX_SHADER,
           "#version 130\nvoid main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, "
           "gl_VertexID == 2 ? 3 : -1, 0, 1); }");
    attach(gl, GL_FRAGMENT_SHADER,
           "#version 130\nvoid main() { if (gl_FragCoord.x < 1.0) discard; "
           "gl_FragColor = sin(gl_FragCoord); }");
    gl->glLinkProgram(gl->program);
    gl->glUseProgram(gl->program);
    gl->glViewport(0, 0, SIZE, SIZE);
    gl->glGenQueries(2 * PASSES, gl->queries);
    gl->glGenFramebuffers(PASSES, gl->targets);
    for (int i = 0; i < PASSES; i++) {
        GLuint texture;
        gl->glGenTextures(1, &texture);
        gl->glBindTexture(GL_TEXTURE_2D, texture);
        gl->glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, SIZE, SIZE);
        gl->glBindFramebuffer(GL_FRAMEBUFFER, gl->targets[i]);
        gl->glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    }
    leave(gl);
}

/* llvmpipe's timestamps mean nothing without a flush after each. */
static void stamp(const struct side *gl, int index)
{
    if (!gl->times_itself)
        return;
    gl->glQueryCounter(gl->queries[index], GL_TIMESTAMP);
    if (gl->flushes)
        gl->glFlush();
}

static void run_frames(void *data, long frames)
{
    const struct side *gl = data;
    enter(data);
    while (frames--) {
        for (int pass = 0; pass < PASSES; pass++) {
            gl->glBindFramebuffer(GL_FRAMEBUFFER, gl->targets[pass]);
            stamp(gl, 2 * pass);
            gl->glClear(GL_COLOR_BUFFER_BIT);
            for (int i = 0; i < DRAWS_IN_PASS; i++)
                gl->glDrawArrays(GL_TRIANGLES, 0, 3);
            stamp(gl, 2 * pass + 1);
        }
        gl->glFinish();
        for (int i = 0; gl->times_itself && i < 2 * PASSES; i++)
            gl->glGetQueryObjectui64v(gl->queries[i], GL_QUERY_RESULT, &(GLuint64){0});
    }
}

/* A draw of nothing costs the driver least, so that the hook shows most. */
static void draw_nothing(void *data, long count)
{
    const struct side *gl = data;
    enter(data);
    while (count--)
        gl->glDrawArrays(GL_TRIANGLES, 0, 0);
}

/* Most calls that are not timed have no hook at all. This one has, and is frequent. */
static void use_program(void *data, long count)
{
    const struct side *gl = data;
    enter(data);
    gl->glDrawArrays(GL_TRIANGLES, 0, 0);
    while (count--)
        gl->glUseProgram(gl->program);
}

static struct side ours, baseline = {.times_itself = true};

static struct bench_result compare(void (*run)(void *, long), long iterations)
{
    return bench_compare((struct bench_work){run, leave, &ours},
                         (struct bench_work){run, leave, &baseline}, iterations);
}

static void measure(const void *unused)
{
    (void)unused;
    setenv("UTRACE_PFTRACE", TRACE, true);
    open_side(&baseline, dlsym(dlopen("libc.so.6", RTLD_NOW), "dlsym"));
    open_side(&ours, dlsym);
    require(ours.glClear != baseline.glClear, "the interposer is not preloaded");

    struct bench_result result = compare(run_frames, FRAMES_IN_ROUND);
    bench_row("OpenGL: a frame, against a program that takes the same timestamps",
              result.ours / 1e3, result.baseline / 1e3, "us", BUDGET);

    /* For single calls both use one context, since two differ by more than a hook costs. */
    const struct side unhooked = baseline;
    baseline = ours;
    baseline.glDrawArrays = unhooked.glDrawArrays;
    baseline.glUseProgram = unhooked.glUseProgram;
    result = compare(draw_nothing, CALLS_IN_ROUND);
    bench_row("OpenGL: recording one draw, against no interposer", result.ours, result.baseline,
              "ns", BENCH_NO_BUDGET);
    result = compare(use_program, CALLS_IN_ROUND);
    bench_row_at_most("OpenGL: added to a call that is not timed", result.ours - result.baseline,
                      "ns", UNTIMED_BUDGET_NS);
}

int main(int argc, char **argv)
{
    require(argc == 2, "the argument is the utrace command");
    bench_in_child(measure, NULL);
    setenv("UTRACE_COMMAND", argv[1], true);
    /* NOLINTNEXTLINE(cert-env33-c): the command line is a constant. */
    require(system("\"$UTRACE_COMMAND\" report --json " TRACE " | grep -q '\"render_pass\"'") == 0,
            "the trace lacks the passes");
    return remove(TRACE) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
