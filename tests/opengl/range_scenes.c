/* Scenes for each kind of range and name. */
#include <stdio.h>
#include <time.h>

#include <utrace/gl.h>

#include "stage.h"

static void push(const char *name)
{
    glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, name);
}

static GLuint create_buffer(GLenum target, GLsizeiptr size)
{
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    glBufferData(target, size, NULL, GL_DYNAMIC_DRAW);
    return buffer;
}

static void draw_frames(enum profile profile)
{
    start(profile);
    const GLuint depth = create_program(1, "depth"), lit = create_program(2, "lit");
    const GLuint shadows = create_target(32, 16, GL_RG8, "shadow map");
    create_buffer(GL_UNIFORM_BUFFER, 64);
    for (int frame = 0; frame < 3; frame++) {
        glBindFramebuffer(GL_FRAMEBUFFER, shadows);
        glUseProgram(depth);
        draw();
        glBindFramebuffer(GL_FRAMEBUFFER, 0);
        glClear(GL_COLOR_BUFFER_BIT);
        draw();
        /* None of this ends the pass. */
        glBindFramebuffer(GL_FRAMEBUFFER, shadows);
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
        glBufferSubData(GL_UNIFORM_BUFFER, 0, sizeof(frame), &frame);
        glDeleteSync(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0));
        glUseProgram(lit);
        draw();
        glUseProgram(depth);
        draw();
        swap();
    }
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    print_pixels();
}

SCENE(passes_core)
{
    draw_frames(CORE);
}

SCENE(passes_compatibility)
{
    draw_frames(COMPATIBILITY);
}

SCENE(passes_es)
{
    draw_frames(ES);
}

SCENE(attachments)
{
    start(CORE);
    create_program(1, NULL);
    const GLuint first = create_target(32, 16, GL_RGBA8, "color");
    draw();
    GLint texture;
    glGetIntegerv(GL_TEXTURE_BINDING_2D, &texture);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 1);
    draw();

    GLuint buffers[2];
    glCreateRenderbuffers(2, buffers);
    glNamedRenderbufferStorageMultisample(buffers[0], 4, GL_RGBA16F, 20, 10);
    glNamedRenderbufferStorageMultisample(buffers[1], 4, GL_DEPTH24_STENCIL8, 20, 10);
    GLuint second;
    glCreateFramebuffers(1, &second);
    glObjectLabel(GL_FRAMEBUFFER, second, 4, "msaa, cut here");
    glNamedFramebufferRenderbuffer(second, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, buffers[0]);
    glNamedFramebufferRenderbuffer(second, GL_DEPTH_STENCIL_ATTACHMENT, GL_RENDERBUFFER,
                                   buffers[1]);
    glClearNamedFramebufferfv(second, GL_COLOR, 0, (float[]){0, 0, 0, 0});
    glBindFramebuffer(GL_FRAMEBUFFER, second);
    draw();

    /* A bind that fails, and a delete that unbinds. */
    glBindFramebuffer(GL_FRAMEBUFFER, first + 100);
    draw();
    glDeleteFramebuffers(1, &second);
    draw();
}

SCENE(actions)
{
    static unsigned char bytes[1 << 17];
    start(CORE);
    create_buffer(GL_COPY_WRITE_BUFFER, sizeof(bytes));
    const GLuint buffer = create_buffer(GL_SHADER_STORAGE_BUFFER, sizeof(bytes));
    glBufferSubData(GL_SHADER_STORAGE_BUFFER, 0, sizeof(bytes), bytes);
    glClearBufferSubData(GL_COPY_WRITE_BUFFER, GL_R8, 0, 512, GL_RED, GL_UNSIGNED_BYTE, NULL);
    glCopyBufferSubData(GL_SHADER_STORAGE_BUFFER, GL_COPY_WRITE_BUFFER, 0, 0, 256);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    create_kernel(1, "integrate");
    glDispatchCompute(3, 2, 1);
    glBindBuffer(GL_DISPATCH_INDIRECT_BUFFER, buffer);
    glDispatchComputeIndirect(1024);

    create_target(32, 16, GL_RGBA8, NULL);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 8, 4, GL_RGBA, GL_UNSIGNED_BYTE, bytes);
    glGenerateMipmap(GL_TEXTURE_2D);
    glCopyTexSubImage2D(GL_TEXTURE_2D, 1, 0, 0, 0, 0, 4, 2);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
    glBlitFramebuffer(0, 0, 32, 16, 64, 0, 0, 32, GL_COLOR_BUFFER_BIT, GL_LINEAR);
    glGetTexImage(GL_TEXTURE_2D, 1, GL_RGBA, GL_UNSIGNED_BYTE, bytes);
    print_pixels();

    glMapBufferRange(GL_COPY_WRITE_BUFFER, 0, 64, GL_MAP_READ_BIT);
    glUnmapBuffer(GL_COPY_WRITE_BUFFER);
    GLsync fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, UINT64_MAX);
    glFinish();
}

SCENE(draws)
{
    start(CORE);
    create_program(1, "flat");
    create_buffer(GL_ELEMENT_ARRAY_BUFFER, 64);
    glClearBufferData(GL_ELEMENT_ARRAY_BUFFER, GL_R8, GL_RED, GL_UNSIGNED_BYTE, NULL);
    draw();
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, 2);
    glDrawElements(GL_POINTS, 5, GL_UNSIGNED_BYTE, NULL);
    glMultiDrawArrays(GL_TRIANGLES, (GLint[]){0, 0}, (GLsizei[]){3, 3}, 2);
    swap();
}

SCENE(groups)
{
    start(CORE);
    create_program(1, NULL);
    const GLuint shadows = create_target(32, 16, GL_RGBA8, NULL);
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    glClear(GL_COLOR_BUFFER_BIT);
    push("shadows");
    glBindFramebuffer(GL_FRAMEBUFFER, shadows);
    draw();
    glPopDebugGroup();

    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    draw();
    for (int i = 0; i < 2; i++) {
        U_TRACE_GL_SCOPE("object %d", i);
        draw();
    }
    U_TRACE_GL_BEGIN("overlay");
    draw();
    U_TRACE_GL_END();
    swap();
    {
        U_TRACE_GL_SCOPE_WITH((U_TRACE_UINT("level", 7)), "post");
        push("");
        draw();
        glPopDebugGroup();
    }

    /* The driver refuses these two. */
    glPopDebugGroup();
    glPushDebugGroup(GL_DEBUG_SOURCE_API, 0, -1, "refused");
    swap();
}

/* Each frame has work of one and of four units. Every fifth has a long pause in the middle of a
 * light pass. */
SCENE(four_times)
{
    start(CORE);
    const GLuint program = create_program(200, NULL), light = create_program(0, NULL);
    const GLuint kernel = create_kernel(200, NULL);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, create_buffer(GL_SHADER_STORAGE_BUFFER, 128));
    glClearBufferData(GL_SHADER_STORAGE_BUFFER, GL_R8, GL_RED, GL_UNSIGNED_BYTE, NULL);
    const GLuint targets[] = {create_target(WIDTH, HEIGHT, GL_RGBA8, "1"),
                              create_target(WIDTH, HEIGHT, GL_RGBA8, "4"),
                              create_target(WIDTH, HEIGHT, GL_RGBA8, "pause")};
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
    for (int frame = 0; frame < 100; frame++) {
        push("frame");
        for (int i = 0; i < 2; i++) {
            glBindFramebuffer(GL_FRAMEBUFFER, targets[i]);
            glUseProgram(program);
            glDrawArrays(GL_TRIANGLES, 0, i ? 12 : 3);
            glUseProgram(kernel);
            glDispatchCompute(i ? 400 : 100, 1, 1);
        }
        glFinish();
        if (frame % 5 == 0) {
            glBindFramebuffer(GL_FRAMEBUFFER, targets[2]);
            glUseProgram(light);
            draw();
            nanosleep(&(struct timespec){.tv_nsec = 50 * 1000 * 1000}, NULL);
            draw();
        }
        glPopDebugGroup();
        swap();
    }
}
