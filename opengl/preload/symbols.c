#include "preload/symbols.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stddef.h>

#include "base/macros.h"

/* The C library's own, which starts RTLD_NEXT after its caller. */
static ut_dlsym_function libc_dlsym(void)
{
    /* The version of today's, and then the first one of each architecture. */
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.0",  "GLIBC_2.17",
                                           "GLIBC_2.4",  "GLIBC_2.3",   "GLIBC_2.27", "GLIBC_2.36"};
    static _Atomic ut_dlsym_function known;
    ut_dlsym_function found = known;
    for (size_t i = 0; !found && i < UT_COUNT(versions); i++)
        known = found = (ut_dlsym_function)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return found;
}

ut_dlsym_function ut_gl_next_dlsym(void)
{
    static _Atomic ut_dlsym_function known;
    if (!known)
        known = (ut_dlsym_function)libc_dlsym()(RTLD_NEXT, "dlsym");
    return known;
}

struct search {
    uintptr_t address;
    struct ut_loaded_object *object;
    size_t visited;
};

static int visit_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    struct ut_loaded_object object = {UINTPTR_MAX, 0, info->dlpi_name, search->visited++};
    for (unsigned i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        const uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) {
            object.start = UT_MIN(object.start, start);
            object.end = UT_MAX(object.end, start + segment->p_memsz);
        }
    }
    *search->object = object;
    return search->address >= object.start && search->address < object.end;
}

bool ut_gl_object_at(const void *address, struct ut_loaded_object *object)
{
    return dl_iterate_phdr(visit_object, &(struct search){(uintptr_t)address, object, 0});
}

bool ut_gl_is_our_symbol(const void *address)
{
    struct ut_loaded_object ours;
    return ut_gl_object_at((const void *)ut_gl_is_our_symbol, &ours) &&
           (uintptr_t)address >= ours.start && (uintptr_t)address < ours.end;
}

static size_t last_position_at_start = SIZE_MAX;

/* A search that finds nothing visits every object. */
__attribute__((constructor)) static void count_objects(void)
{
    struct ut_loaded_object last = {0};
    ut_gl_object_at(NULL, &last);
    last_position_at_start = last.position;
}

bool ut_gl_was_loaded_at_start(const void *address)
{
    struct ut_loaded_object object;
    return ut_gl_object_at(address, &object) && object.position <= last_position_at_start;
}

void *ut_gl_fail_lookup(const char *name)
{
    /* Volatile, since a jump would make the search start after the program. */
    void *volatile found = libc_dlsym()(RTLD_NEXT, name);
    return found;
}

static void *find_quietly(void *handle, const char *name)
{
    void *found = libc_dlsym()(handle, name);
    if (!found)
        dlerror();
    return found;
}

static void *open_if_loaded(const char *path)
{
    void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        dlerror();
    return handle;
}

void *ut_gl_find_global(const char *name)
{
    return find_quietly(RTLD_NEXT, name);
}

void *ut_gl_find_local(const void *caller, const char *name)
{
    struct ut_loaded_object object;
    void *handle =
        ut_gl_object_at(caller, &object) && *object.path ? open_if_loaded(object.path) : NULL;
    if (!handle)
        return NULL;
    void *found = find_quietly(handle, name);
    dlclose(handle);
    return ut_gl_is_our_symbol(found) ? NULL : found;
}

struct nth_object {
    size_t skipped;
    const void *address;
};

static int visit_nth_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct nth_object *nth = data;
    nth->address = info->dlpi_phdr;
    return nth->skipped-- == 0;
}

/* The search takes the linker's locks in another order than a visit does, so it comes after it. */
void *ut_gl_find_anywhere(const char *name)
{
    void *found = NULL;
    for (size_t i = 0; !found; i++) {
        struct nth_object nth = {.skipped = i};
        if (!dl_iterate_phdr(visit_nth_object, &nth))
            break;
        found = ut_gl_find_local(nth.address, name);
    }
    return found;
}

/* These all dispatch to the thread's one current context. A translator that a program brings along,
 * such as ANGLE, has other names and contexts of its own, and is traced in the API beneath it. */
static struct {
    const char *const name;
    void *_Atomic handle;
} libraries[] = {
    {.name = "libGL.so.1"},  {.name = "libEGL.so.1"},    {.name = "libGLESv2.so.2"},
    {.name = "libGLX.so.0"}, {.name = "libOpenGL.so.0"}, {.name = "libGLESv1_CM.so.1"},
};

static void *search_libraries(const char *name, const void *wanted, bool opens)
{
    for (size_t i = 0; i < UT_COUNT(libraries); i++) {
        if (opens && !libraries[i].handle)
            libraries[i].handle = open_if_loaded(libraries[i].name);
        void *found = libraries[i].handle ? find_quietly(libraries[i].handle, name) : NULL;
        if (found && (!wanted || found == wanted))
            return found;
    }
    return NULL;
}

void *ut_gl_find_in_system(const char *name, const void *wanted)
{
    /* Asking for a library that is not loaded searches the disk, so the known ones come first. */
    void *found = search_libraries(name, wanted, false);
    return found ? found : search_libraries(name, wanted, true);
}
