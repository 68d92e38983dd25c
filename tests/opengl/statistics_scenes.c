/* Scenes whose pipeline statistics are known. Each draw covers the viewport once. */
#include <stdio.h>

#include "stage.h"

static void dispatch(GLuint kernel, GLuint groups)
{
    glUseProgram(kernel);
    glDispatchCompute(groups, 1, 1);
}

static GLuint start_counting(enum profile profile)
{
    start(profile);
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    glBufferData(GL_SHADER_STORAGE_BUFFER, 4096, NULL, GL_DYNAMIC_DRAW);
    return create_program(1, "flat");
}

/* A pass of its own. */
static void draw_layers(GLuint program, int layers)
{
    glUseProgram(program);
    for (int i = 0; i < layers; i++)
        draw();
    glFlush();
}

SCENE(counted)
{
    const GLuint program = start_counting(CORE), kernel = create_kernel(1, "kernel");
    for (int frame = 0; frame < 2; frame++) {
        glClear(GL_COLOR_BUFFER_BIT);
        glFlush();
        draw_layers(program, 1);
        dispatch(kernel, 3);

        /* The fence and the group interrupt the pass, which then goes on. */
        glUseProgram(program);
        draw();
        glDeleteSync(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0));
        draw();
        glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "inside");
        draw();
        glPopDebugGroup();
        swap();
    }
    print_pixels();
}

/* With a range for each draw, this pass spans several batches. */
SCENE(counted_in_batches)
{
    const GLuint program = start_counting(CORE);
    glViewport(0, 0, 4, 4);
    draw_layers(program, 1500);
}

static void print_current(GLenum target)
{
    GLint current;
    glGetQueryiv(target, GL_CURRENT_QUERY, &current);
    printf("current %d\n", current);
}

SCENE(counts_itself)
{
    const GLuint program = start_counting(CORE), kernel = create_kernel(1, "kernel");
    GLuint queries[3];
    glGenQueries(3, queries);
    glUseProgram(program);
    draw();
    print_current(GL_VERTICES_SUBMITTED);
    draw();
    glEndQuery(GL_PRIMITIVES_SUBMITTED); /* an error, which must stay one */
    draw_layers(program, 1);

    glBeginQuery(GL_FRAGMENT_SHADER_INVOCATIONS, queries[0]);
    draw_layers(program, 1);
    dispatch(kernel, 1);
    print_current(GL_FRAGMENT_SHADER_INVOCATIONS);
    glEndQuery(GL_FRAGMENT_SHADER_INVOCATIONS);

    glUseProgram(program);
    draw();
    glBeginQueryIndexed(GL_VERTICES_SUBMITTED, 0, queries[1]);
    draw();
    glEndQueryIndexed(GL_VERTICES_SUBMITTED, 0);
    draw_layers(program, 1);

    glBeginQuery(GL_COMPUTE_SHADER_INVOCATIONS, queries[2]);
    dispatch(kernel, 2);
    draw_layers(program, 2);
    glEndQuery(GL_COMPUTE_SHADER_INVOCATIONS);

    for (int i = 0; i < 3; i++) {
        GLuint result;
        glGetQueryObjectuiv(queries[i], GL_QUERY_RESULT, &result);
        printf("query %u\n", result);
    }
    print_pixels();
}

SCENE(counted_lists)
{
    const GLuint program = start_counting(COMPATIBILITY), lists = glGenLists(2);
    glUseProgram(program);
    draw();
    glNewList(lists, GL_COMPILE);
    glRectf(-1, -1, 1, 1);
    glEndList();
    draw_layers(program, 1);
    glCallList(lists);
    glFlush();

    GLuint query, result;
    glGenQueries(1, &query);
    glNewList(lists + 1, GL_COMPILE);
    glBeginQuery(GL_PRIMITIVES_SUBMITTED, query);
    glCallList(lists);
    glEndQuery(GL_PRIMITIVES_SUBMITTED);
    glEndList();
    glCallList(lists + 1);
    glGetQueryObjectuiv(query, GL_QUERY_RESULT, &result);
    printf("query %u\n", result);
}
