/* Five frames in a window. A macro says how the program finds its functions. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(WITH_EPOXY)
#include <epoxy/glx.h>
#elif defined(WITH_SDL)
#include <SDL2/SDL.h>
#elif defined(WITH_GLFW)
#include <GLFW/glfw3.h>
#endif
#include <GL/glx.h>

#if defined(WITH_DLSYM)
#define FIND(name) ((__typeof__(&(name)))dlsym(dlopen("libGL.so.1", RTLD_NOW), #name))
#elif defined(WITH_DEFAULT)
#define FIND(name) \
    (dlopen("libGL.so.1", RTLD_NOW | RTLD_GLOBAL), (__typeof__(&(name)))dlsym(RTLD_DEFAULT, #name))
#elif defined(WITH_GET_PROC_ADDRESS)
#define FIND(name) ((__typeof__(&(name)))glXGetProcAddressARB((const GLubyte *)#name))
#elif defined(WITH_SDL)
#define FIND(name) ((__typeof__(&(name)))SDL_GL_GetProcAddress(#name))
#elif defined(WITH_GLFW)
#define FIND(name) ((__typeof__(&(name)))glfwGetProcAddress(#name))
#else
#define FIND(name) name
#endif

static void draw(int frame)
{
    FIND(glClearColor)(0.2f * (float)frame, 0.5f, 0, 1);
    FIND(glClear)(GL_COLOR_BUFFER_BIT);
    unsigned pixel = 0;
    FIND(glReadPixels)(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &pixel);
    printf("%06x\n", pixel & 0xffffff);
    FIND(glClear)(GL_COLOR_BUFFER_BIT);
}

#if defined(WITH_SDL)
int main(void)
{
    SDL_Init(SDL_INIT_VIDEO);
    SDL_Window *window = SDL_CreateWindow("", 0, 0, 80, 60, SDL_WINDOW_OPENGL);
    SDL_GLContext context = SDL_GL_CreateContext(window);
    for (int frame = 0; frame < 5; frame++) {
        draw(frame);
        SDL_GL_SwapWindow(window);
    }
    SDL_GL_DeleteContext(context);
    SDL_Quit();
    return 0;
}
#elif defined(WITH_GLFW)
int main(void)
{
    glfwInit();
    GLFWwindow *window = glfwCreateWindow(80, 60, "", NULL, NULL);
    glfwMakeContextCurrent(window);
    for (int frame = 0; frame < 5; frame++) {
        draw(frame);
        glfwSwapBuffers(window);
    }
    glfwTerminate();
    return 0;
}
#else
/* It ends with a pass in flight: by closing the display, or by destroying all in turn. */
int main(void)
{
    Display *display = XOpenDisplay(NULL);
    XVisualInfo *visual = FIND(glXChooseVisual)(display, 0, (int[]){GLX_RGBA, GLX_DOUBLEBUFFER, 0});
    const Window root = DefaultRootWindow(display);
    XSetWindowAttributes attributes = {
        .colormap = XCreateColormap(display, root, visual->visual, AllocNone)};
    const Window window = XCreateWindow(display, root, 0, 0, 80, 60, 0, visual->depth, InputOutput,
                                        visual->visual, CWColormap, &attributes);
    GLXContext context = FIND(glXCreateContext)(display, visual, NULL, True);
    FIND(glXMakeCurrent)(display, window, context);
    for (int frame = 0; frame < 5; frame++) {
        draw(frame);
        FIND(glXSwapBuffers)(display, window);
    }
    FIND(glClear)(GL_COLOR_BUFFER_BIT);
#if !defined(WITH_GET_PROC_ADDRESS)
    for (int i = 0; i < 2000; i++) {
        FIND(glRectf)(-1, -1, 1, 1);
    }
    FIND(glXMakeCurrent)(display, None, NULL);
    XDestroyWindow(display, window);
    FIND(glXDestroyContext)(display, context);
#endif
    XCloseDisplay(display);
    return 0;
}
#endif
