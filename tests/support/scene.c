#include "scene.h"

#include <string.h>

static struct scene *scenes;

void add_scene(struct scene *scene)
{
    scene->next = scenes;
    scenes = scene;
}

const struct scene *find_scene(const char *name)
{
    const struct scene *scene = scenes;
    while (scene && strcmp(scene->name, name) != 0)
        scene = scene->next;
    return scene;
}
