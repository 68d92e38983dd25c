/* Ten frames of 1, 2, ... 10 ms on the made-up driver, with the mishap that the argument names. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "fake_driver.h"

int main(int argc, char **argv)
{
    const char *mishap = argc > 1 ? argv[1] : "";
#define IS(name) (strcmp(mishap, name) == 0)
    void *egl = dlopen("libEGL.so.1", RTLD_NOW);
    void *(*get)(const char *) = dlsym(egl, "eglGetProcAddress");
    void *(*create)(void *, void *, void *, void *) = dlsym(egl, "eglCreateContext");
    unsigned (*make_current)(void *, void *, void *, void *) = dlsym(egl, "eglMakeCurrent");
    unsigned (*swap)(void *, void *) = dlsym(egl, "eglSwapBuffers");
    struct fake_driver *driver = ((struct fake_driver * (*)(void)) get("fakeDriver"))();
    void (*draw)(unsigned, int, int) = get("glDrawArrays");
    void (*finish)(void) = get("glFinish");
    void (*get_integer)(unsigned, int *) = get("glGetIntegerv");
    unsigned (*get_reset_status)(void) = get("glGetGraphicsResetStatusEXT");

    driver->counter_bits = IS("wraps") ? 36 : IS("no_counter") ? 0 : 64;
    make_current(egl, egl, egl, create(egl, NULL, NULL, NULL));
    for (int frame = 1; frame <= 10; frame++) {
        draw(4, 0, 1000 * frame);
        driver->is_busy = IS("busy");
        driver->is_disjoint = frame == 5 && (IS("disjoint") || IS("disjoint_read_first"));
        driver->is_lost |= frame == 5 && (IS("lost") || IS("lost_read_first"));
        int is_disjoint = 0;
        if (IS("disjoint_read_first"))
            get_integer(0x8fbb, &is_disjoint);
        if (IS("lost_read_first"))
            get_reset_status();
        finish();
        swap(egl, egl);
        if (IS("disjoint"))
            get_integer(0x8fbb, &is_disjoint);
        if (is_disjoint)
            printf("disjoint in frame %d\n", frame);
    }
    driver->is_busy = false;
    printf("%u waits\n", driver->waits);
    return 0;
}
