/* A test program with several scenes, of which its command line picks one. */
#pragma once

#include <stddef.h>

struct scene {
    const char *name;
    void (*play)(void);
    struct scene *next;
};

void add_scene(struct scene *scene);

/* Returns NULL if no scene has that name. */
const struct scene *find_scene(const char *name);

/* Defines a scene, in any file of the program. Its body follows. */
#define SCENE(name)                                           \
    static void name(void);                                   \
    __attribute__((constructor)) static void add_##name(void) \
    {                                                         \
        static struct scene scene = {#name, name, NULL};      \
        add_scene(&scene);                                    \
    }                                                         \
    static void name(void)
