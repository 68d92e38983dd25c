#include "zink.h"

#include <link.h>
#include <string.h>

static int has_name(struct dl_phdr_info *object, size_t size, void *name)
{
    (void)size;
    return object->dlpi_name && strstr(object->dlpi_name, name);
}

static bool is_loaded(const char *library)
{
    return dl_iterate_phdr(has_name, (void *)library);
}

bool ut_layer_is_beneath_opengl(const VkApplicationInfo *application)
{
    return application && application->pEngineName &&
           strcmp(application->pEngineName, "mesa zink") == 0 &&
           is_loaded("libutrace-opengl-preload");
}

bool ut_layer_opengl_ends_frames(void)
{
    return is_loaded("libutrace-opengl.so");
}
