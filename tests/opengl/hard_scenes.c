/* Scenes in which a program could notice the interposer, or lose its ranges. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stage.h"

static void print_state(void)
{
    const GLenum names[] = {GL_DRAW_FRAMEBUFFER_BINDING, GL_READ_FRAMEBUFFER_BINDING,
                            GL_TEXTURE_BINDING_2D,       GL_QUERY_BUFFER_BINDING,
                            GL_CURRENT_PROGRAM,          GL_DEBUG_GROUP_STACK_DEPTH};
    for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
        GLint value;
        glGetIntegerv(names[i], &value);
        printf("%d ", value);
    }
    printf("error %x\n", glGetError());
}

SCENE(own_queries)
{
    start(COMPATIBILITY);
    create_program(1, NULL);
    create_target(32, 16, GL_RGBA8, NULL);
    glEnable(0); /* this error stays pending */
    draw();
    swap();
    print_state();

    GLuint queries[3], unwritten = 77, buffer;
    glGenQueries(3, queries);
    glGenQueries(-1, &unwritten);
    printf("names %u %u %u %u\n", queries[0], queries[1], queries[2], unwritten);
    glBeginQuery(GL_TIME_ELAPSED, queries[0]);
    glBeginQuery(GL_SAMPLES_PASSED, 50); /* a name of the program's own choosing */
    draw();
    GLint current = 0;
    glGetQueryiv(GL_SAMPLES_PASSED, GL_CURRENT_QUERY, &current);
    glEndQuery(GL_SAMPLES_PASSED);
    glEndQuery(GL_TIME_ELAPSED);
    glQueryCounter(queries[1], GL_TIMESTAMP);
    GLuint64 samples = 0, stamp = 0;
    glGetQueryObjectui64v(50, GL_QUERY_RESULT, &samples);
    glGetQueryObjectui64v(queries[1], GL_QUERY_RESULT, &stamp);
    printf("current %d, samples %d, stamped %d\n", current, (int)samples, stamp != 0);

    char label[8];
    glObjectLabel(GL_QUERY, 50, -1, "mine");
    glGetObjectLabel(GL_QUERY, 50, sizeof(label), NULL, label);
    glDeleteQueries(1, queries);
    glCreateQueries(GL_TIMESTAMP, 1, queries);
    printf("%s, next %u, known:", label, queries[0]);
    for (GLuint name = 0; name < 70000; name++) {
        if (glIsQuery(name))
            printf(" %u", name);
    }
    puts("");

    /* With this buffer bound, a careless read of a query would write into it. */
    GLuint words[4] = {0};
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_QUERY_BUFFER, buffer);
    glBufferData(GL_QUERY_BUFFER, sizeof(words), words, GL_DYNAMIC_READ);
    glBeginConditionalRender(50, GL_QUERY_WAIT);
    draw();
    glEndConditionalRender();
    glGetQueryObjectuiv(50, GL_QUERY_RESULT, NULL);
    swap();
    glFinish();
    glGetBufferSubData(GL_QUERY_BUFFER, 0, sizeof(words), words);
    printf("buffer %u %u %u %u\n", words[0], words[1], words[2], words[3]);
    print_state();
    print_pixels();
}

/* The driver refuses each of these before it reads or writes through the pointer. */
SCENE(refused_calls)
{
    start(CORE);
    const GLuint program = create_program(1, NULL);
    const char *volatile nowhere = (const char *)8; /* NOLINT(performance-no-int-to-ptr) */
    glShaderSource(99, 1, (const char *[]){nowhere}, NULL);
    glShaderSource(program, 1, (const char *[]){nowhere}, NULL);
    glProgramBinary(99, 0, nowhere, 4);
    glPushDebugGroup(GL_DEBUG_SOURCE_API, 0, -1, nowhere);
    glObjectLabel(GL_NONE, 1, 4, nowhere);
    GLint untouched = 77;
    glGetIntegerv(0x8fbb, &untouched); /* GL_GPU_DISJOINT_EXT, which only OpenGL ES has */
    printf("untouched %d\n", untouched);
    draw();
}

static void triangle(void)
{
    glVertex2f(-1, -1);
    glVertex2f(1, -1);
    glVertex2f(-1, 1);
}

SCENE(display_lists)
{
    start(COMPATIBILITY);
    const GLuint program = create_program(1, "listed"), lists = glGenLists(4);
    glUseProgram(0);
    glNewList(lists, GL_COMPILE);
    glBegin(GL_TRIANGLES);
    triangle();
    glEnd();
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, "rgb");
    glFlush();
    glEndList();
    glNewList(lists + 1, GL_COMPILE);
    glUseProgram(program);
    glEndList();
    glNewList(lists + 2, GL_COMPILE);
    triangle();
    glEndList();
    swap();

    glCallList(lists);
    glBegin(GL_TRIANGLES);
    glCallList(lists + 2);
    glEnd();
    swap();

    glNewList(lists + 3, GL_COMPILE_AND_EXECUTE);
    glRectf(0, 0, 1, 1);
    glEndList();
    glNewList(0, GL_COMPILE); /* fails */
    swap();

    glCallList(lists + 1);
    draw();
    swap();

    /* One list begins a draw, and another ends it. */
    glUseProgram(0);
    glNewList(lists, GL_COMPILE);
    glBegin(GL_TRIANGLES);
    glEndList();
    glNewList(lists + 1, GL_COMPILE);
    glEnd();
    glEndList();
    glCallList(lists);
    glCallList(lists + 2);
    glCallList(lists + 1);
    swap();
    print_state();
    print_pixels();
}

static GLuint shared_program;

static void *draw_on_thread(void *context)
{
    eglBindAPI(EGL_OPENGL_API);
    require(eglMakeCurrent(display, NULL, NULL, context), "eglMakeCurrent");
    create_target(8, 8, GL_RGBA8, NULL);
    glUseProgram(shared_program);
    for (int i = 0; i < 10; i++) {
        draw();
        glFlush();
    }
    draw();
    eglReleaseThread();
    return NULL;
}

SCENE(shared_contexts)
{
    EGLContext first = start(COMPATIBILITY), others[2];
    shared_program = create_program(1, "shared");
    glFinish();
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        others[i] = create_context(COMPATIBILITY, first);
        pthread_create(&threads[i], NULL, draw_on_thread, others[i]);
    }
    draw();
    for (int i = 0; i < 2; i++) {
        pthread_join(threads[i], NULL);
        eglDestroyContext(display, others[i]);
    }
}

static void *borrow_context(void *context)
{
    eglBindAPI(EGL_OPENGL_API);
    make_current(context);
    draw();
    swap();
    make_current(NULL);
    return NULL;
}

SCENE(moving_context)
{
    EGLContext context = start(CORE);
    create_program(1, NULL);
    glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "on three threads");
    draw();
    make_current(NULL);
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, borrow_context, context);
        pthread_join(thread, NULL);
    }
    make_current(context);
    glPopDebugGroup();
}

static void *draw_and_leave(void *context)
{
    eglBindAPI(EGL_OPENGL_API);
    require(eglMakeCurrent(display, NULL, NULL, context), "eglMakeCurrent");
    create_target(40, 40, GL_RGBA8, NULL);
    create_program(500, NULL);
    draw();
    return NULL;
}

static EGLContext start_slow_work(int size)
{
    EGLContext context = start(CORE);
    create_target(size, size, GL_RGBA8, NULL);
    create_program(500, NULL);
    draw();
    return context;
}

/* The width of each pass says how its context ended. */
SCENE(work_in_flight)
{
    EGLContext released = start_slow_work(10);
    make_current(NULL);
    eglDestroyContext(display, released);

    eglDestroyContext(display, start_slow_work(20));
    draw(); /* it lives on while it is current */

    EGLContext replaced = start_slow_work(30);
    EGLContext current = start(CORE);
    eglDestroyContext(display, replaced);
    printf("still current %d, error %x\n", eglGetCurrentContext() == current, eglGetError());

    pthread_t thread;
    pthread_create(&thread, NULL, draw_and_leave, create_context(COMPATIBILITY, NULL));
    pthread_join(thread, NULL);

    start_slow_work(50); /* neither current nor destroyed at exit */
    start_slow_work(60); /* current at exit */
}

SCENE(terminated)
{
    start_slow_work(10);
    start_slow_work(20);
    eglTerminate(display);
}

SCENE(forked)
{
    start_slow_work(10);
    glFlush();
    draw();
    const pid_t child = fork();
    if (!child)
        exit(EXIT_SUCCESS);
    int status = 1;
    waitpid(child, &status, 0);
    printf("child %d\n", status);
}

/* More timestamps than there are queries, and never a flush. */
SCENE(never_submits)
{
    start(CORE);
    const GLuint targets[] = {create_target(4, 4, GL_RGBA8, NULL),
                              create_target(8, 8, GL_RGBA8, NULL)};
    for (int i = 0; i < 5000; i++) {
        glBindFramebuffer(GL_FRAMEBUFFER, targets[i % 2]);
        glClear(GL_COLOR_BUFFER_BIT);
    }
}

SCENE(no_timer_queries)
{
    make_current(create_context(COMPATIBILITY, NULL));
    make_current(create_context(COMPATIBILITY, NULL));
    for (int frame = 0; frame < 3; frame++) {
        glClear(GL_COLOR_BUFFER_BIT);
        glFinish();
        swap();
    }
    printf("error %x\n", glGetError());
}
