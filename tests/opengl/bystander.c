/* Uses no OpenGL, and prints what a preloaded library could change. AS_WRAPPER and AS_NEXT make
 * libraries that wrap functions, the first dlsym() too. AS_OTHER_GL makes a plug-in that calls the
 * glClear() of another implementation, and AS_OTHER_DRIVER that one. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(AS_WRAPPER)
int rand(void)
{
    static int (*next)(void);
    void *(*real_dlsym)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    next = next ? next : real_dlsym(RTLD_NEXT, "rand");
    return next() % 1000 + 1;
}

void *dlsym(void *handle, const char *name)
{
    void *(*real_dlsym)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    return strcmp(name, "only_in_the_wrapper") == 0 ? (void *)rand : real_dlsym(handle, name);
}
#elif defined(AS_NEXT)
long a64l(const char *text)
{
    long (*next)(const char *) = dlsym(RTLD_NEXT, "a64l");
    return next(text) + 1;
}
#elif defined(AS_OTHER_DRIVER)
void glClear(unsigned mask)
{
    printf("the other glClear got %u\n", mask);
}
#elif defined(AS_OTHER_GL)
void glClear(unsigned mask);

int main(void)
{
    glClear(7);
    return 0;
}
#else
int main(void)
{
    /* NOLINTNEXTLINE(cert-msc30-c,cert-msc50-cpp): it is only here to be wrapped. */
    printf("a64l %ld, rand %d, wrapper %d\n", a64l("d"), rand(),
           dlsym(RTLD_DEFAULT, "only_in_the_wrapper") != NULL);
    void *const handles[] = {RTLD_DEFAULT, RTLD_NEXT, dlopen(NULL, RTLD_NOW)};
    const char *const names[] = {"glClear", "eglGetProcAddress", "glXSwapBuffers", "getpid"};
    for (int i = 0; i < 12; i++) {
        const void *found = dlsym(handles[i / 4], names[i % 4]);
        printf("%s %d %d\n", names[i % 4], found != NULL, dlerror() != NULL);
    }
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[1024]; maps && fgets(line, sizeof(line), maps);) {
        if (strstr(line, "r-xp") && strchr(line, '/') && !strstr(line, "libutrace-opengl-preload"))
            printf("%s", strrchr(line, '/'));
    }
    return maps ? fclose(maps) : 1;
}
#endif
