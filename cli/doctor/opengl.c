/* The workload's OpenGL side, on EGL's devices, which need no display. It loads the library itself,
 * so that utrace starts without it. */
#define EGL_NO_X11
#define EGL_EGL_PROTOTYPES 0
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "doctor/workload.h"

/* clang-format off */
#define EGL_FUNCTIONS(F)                                                                          \
    F(BindAPI, BINDAPI) F(CreateContext, CREATECONTEXT) F(DestroyContext, DESTROYCONTEXT)         \
    F(GetPlatformDisplayEXT, GETPLATFORMDISPLAYEXT) F(Initialize, INITIALIZE)                     \
    F(MakeCurrent, MAKECURRENT) F(QueryDevicesEXT, QUERYDEVICESEXT) F(Terminate, TERMINATE)

#define GL_FUNCTIONS(F)                                                                           \
    F(BindBufferBase, BINDBUFFERBASE) F(BufferData, BUFFERDATA)                                   \
    F(CreateShaderProgramv, CREATESHADERPROGRAMV) F(DispatchCompute, DISPATCHCOMPUTE)             \
    F(Finish, FINISH) F(GenBuffers, GENBUFFERS) F(GenQueries, GENQUERIES) F(GetError, GETERROR)   \
    F(GetString, GETSTRING) F(MapBufferRange, MAPBUFFERRANGE) F(MemoryBarrier, MEMORYBARRIER)     \
    F(UnmapBuffer, UNMAPBUFFER) F(UseProgram, USEPROGRAM)

/* In OpenGL ES, these come from EXT_disjoint_timer_query and have its suffix. */
#define TIMER_FUNCTIONS(F)                                                                        \
    F(GetQueryObjectui64v, GETQUERYOBJECTUI64V) F(GetQueryiv, GETQUERYIV)                         \
    F(QueryCounter, QUERYCOUNTER)
/* clang-format on */

#define MAX_DEVICES 32

/* It does the same as the shader in vulkan_shader.h. */
static const char source[] = "layout(local_size_x = 64) in;\n"
                             "layout(std430, binding = 0) buffer Results { uint words[256]; };\n"
                             "void main()\n"
                             "{\n"
                             "    uint value = gl_GlobalInvocationID.x ^ gl_GlobalInvocationID.y;\n"
                             "    for (uint i = 0u; i < 255u; i++)\n"
                             "        value = (value ^ (value >> 24)) * 0x2c1b3c6du + i;\n"
                             "    if ((value & 255u) == 0u)\n"
                             "        atomicAdd(words[value >> 24], value);\n"
                             "}\n";

static const uint32_t zeros[UT_DOCTOR_RESULT_WORDS];

static struct {
    PFNEGLGETPROCADDRESSPROC GetProcAddress;
#define DECLARE_EGL(name, capitals) PFNEGL##capitals##PROC name;
    EGL_FUNCTIONS(DECLARE_EGL)
    EGLDisplay displays[MAX_DEVICES], display;
    EGLContext context;
} egl;

static struct {
#define DECLARE_GL(name, capitals) PFNGL##capitals##PROC name;
    GL_FUNCTIONS(DECLARE_GL)
    TIMER_FUNCTIONS(DECLARE_GL)
    GLuint query;
} gl;

static void check(const char *doing)
{
    const GLenum error = gl.GetError();
    if (error == GL_CONTEXT_LOST)
        ut_doctor_stop("the context was lost in %s", doing);
    if (error)
        ut_doctor_stop("%s failed with error 0x%x", doing, error);
}

/* EGL also lists devices for which it has no driver, or no permission. */
static uint32_t load(void)
{
    void *library = dlopen("libEGL.so.1", RTLD_NOW);
    if (!library || !(egl.GetProcAddress = dlsym(library, "eglGetProcAddress")))
        ut_doctor_stop("cannot load EGL: %s", dlerror());
#define FIND_EGL(name, capitals)                                               \
    if (!(egl.name = (PFNEGL##capitals##PROC)egl.GetProcAddress("egl" #name))) \
        ut_doctor_stop("no EGL driver is installed that works without a display");
    EGL_FUNCTIONS(FIND_EGL)

    EGLDeviceEXT devices[MAX_DEVICES];
    EGLint listed = 0;
    uint32_t count = 0;
    egl.QueryDevicesEXT(MAX_DEVICES, devices, &listed);
    for (EGLint i = 0; i < listed; i++) {
        egl.displays[count] = egl.GetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, devices[i], NULL);
        count += egl.Initialize(egl.displays[count], NULL, NULL) == EGL_TRUE;
    }
    return count;
}

static bool make_context(EGLenum api, EGLint major, EGLint minor)
{
    const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, major, EGL_CONTEXT_MINOR_VERSION, minor,
                                 EGL_NONE};
    return egl.BindAPI(api) &&
           (egl.context =
                egl.CreateContext(egl.display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes)) &&
           egl.MakeCurrent(egl.display, EGL_NO_SURFACE, EGL_NO_SURFACE, egl.context);
}

static void find_functions(bool is_es)
{
#define FIND_GL(name, capitals) gl.name = (PFNGL##capitals##PROC)egl.GetProcAddress("gl" #name);
#define FIND_TIMER(name, capitals) \
    gl.name = (PFNGL##capitals##PROC)egl.GetProcAddress(is_es ? "gl" #name "EXT" : "gl" #name);
    GL_FUNCTIONS(FIND_GL)
    TIMER_FUNCTIONS(FIND_TIMER)
}

static const char *string_of(GLenum name)
{
    const char *text = (const char *)gl.GetString(name);
    return text ? text : "";
}

static void clear_results(void)
{
    gl.BufferData(GL_SHADER_STORAGE_BUFFER, sizeof(zeros), zeros, GL_DYNAMIC_READ);
}

static void open_device(uint32_t index, struct ut_doctor_device *device)
{
    egl.display = egl.displays[index];
    snprintf(device->name, sizeof(device->name), "EGL device %u", index);
    const bool is_es = !make_context(EGL_OPENGL_API, 4, 3);
    if (is_es && !make_context(EGL_OPENGL_ES_API, 3, 1))
        ut_doctor_stop("it has neither OpenGL 4.3 nor OpenGL ES 3.1, and so no compute shaders");
    find_functions(is_es);
    snprintf(device->name, sizeof(device->name), "%s", string_of(GL_RENDERER));
    snprintf(device->driver, sizeof(device->driver), "%s; %s%s", string_of(GL_VENDOR),
             is_es ? "" : "OpenGL ", string_of(GL_VERSION));

    GLint bits = 0;
    if (!is_es || strstr(string_of(GL_EXTENSIONS), "GL_EXT_disjoint_timer_query"))
        gl.GetQueryiv(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
    device->tick_ns = 1;
    device->tick_bits = (uint32_t)bits;

    GLuint buffer;
    gl.GenQueries(1, &gl.query);
    gl.GenBuffers(1, &buffer);
    gl.BindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    clear_results();
    const char *const parts[] = {is_es ? "#version 310 es\n" : "#version 430\n", source};
    gl.UseProgram(gl.CreateShaderProgramv(GL_COMPUTE_SHADER, 2, parts));
    check("building the shader");
}

static struct ut_doctor_submit dispatch(const uint32_t *sizes, size_t count)
{
    struct ut_doctor_submit submit = {.from_ns = ut_boot_ns()};
    for (size_t i = 0; i < count; i++) {
        const uint32_t rows = ut_doctor_rows(sizes[i]);
        gl.DispatchCompute(sizes[i] / rows, rows, 1);
    }
    gl.MemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT);
    gl.Finish();
    submit.until_ns = ut_boot_ns();
    check("glDispatchCompute");
    return submit;
}

static struct ut_doctor_submit read_clock(uint64_t *ticks)
{
    struct ut_doctor_submit submit = {.from_ns = ut_boot_ns()};
    gl.QueryCounter(gl.query, GL_TIMESTAMP);
    gl.GetQueryObjectui64v(gl.query, GL_QUERY_RESULT, ticks);
    submit.until_ns = ut_boot_ns();
    check("glQueryCounter");
    return submit;
}

static uint64_t take_results(void)
{
    const void *words =
        gl.MapBufferRange(GL_SHADER_STORAGE_BUFFER, 0, sizeof(zeros), GL_MAP_READ_BIT);
    check("glMapBufferRange");
    const uint64_t hash = ut_hash_bytes(words, sizeof(zeros), 0);
    gl.UnmapBuffer(GL_SHADER_STORAGE_BUFFER);
    clear_results();
    return hash;
}

static void close_device(void)
{
    egl.MakeCurrent(egl.display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    egl.DestroyContext(egl.display, egl.context);
    egl.Terminate(egl.display);
}

const struct ut_doctor_api ut_doctor_opengl = {
    .name = "OpenGL",
    .load = load,
    .open = open_device,
    .dispatch = dispatch,
    .read_clock = read_clock,
    .take_results = take_results,
    .close = close_device,
};
