/* Fills a buffer 7 times with Vulkan, and clears a framebuffer 5 times with OpenGL. */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>

#include "vkx.h"

static void use_vulkan(void)
{
    struct vkx vk;
    vkx_create_instance(&vk, VK_API_VERSION_1_1, NULL);
    vkx_create_device(&vk, NULL, NULL);
    struct vkx_buffer buffer = vkx_create_buffer(&vk, 1 << 20, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    VkCommandBuffer commands = vkx_allocate_commands(&vk, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    for (uint32_t i = 0; i < 7; i++) {
        vkx_begin_commands(commands, 0);
        vkCmdFillBuffer(commands, buffer.handle, 0, VK_WHOLE_SIZE, i);
        VKX_CHECK(vkEndCommandBuffer(commands));
        vkx_submit_and_wait(&vk, commands);
    }
    vkx_destroy_buffer(&vk, &buffer);
    vkx_destroy(&vk);
}

int main(void)
{
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    eglInitialize(display, NULL, NULL);
    eglBindAPI(EGL_OPENGL_API);
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
    if (!eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context))
        return 1;
    GLuint framebuffer, image;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glGenRenderbuffers(1, &image);
    glBindRenderbuffer(GL_RENDERBUFFER, image);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 64, 32);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, image);
    for (int i = 0; i < 5; i++) {
        glClear(GL_COLOR_BUFFER_BIT);
        glFinish();
    }
    use_vulkan();
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglTerminate(display);
    return 0;
}
