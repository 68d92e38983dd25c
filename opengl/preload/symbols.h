/* Looks symbols up as if the preloaded library were not there. Thread safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef void *(*ut_dlsym_function)(void *handle, const char *name);

/* The dlsym() that follows ours: another preloaded library's, or the C library's. */
ut_dlsym_function ut_gl_next_dlsym(void);

/* The addresses that a loaded executable or library takes up. */
struct ut_loaded_object {
    uintptr_t start, end;
    const char *path; /* "" for the executable; valid while it is loaded */
    size_t position;  /* in the order of loading */
};

/* Returns false for an address in no object, such as that of generated code. */
bool ut_gl_object_at(const void *address, struct ut_loaded_object *object);

bool ut_gl_is_our_symbol(const void *address);

/* Whether the object at `address` was loaded with the program, and not by dlopen(). */
bool ut_gl_was_loaded_at_start(const void *address);

/* For a name that ut_gl_find_global() lacks: returns NULL, and has dlerror() say so. */
void *ut_gl_fail_lookup(const char *name);

/* These return NULL where there is no such symbol, and leave no error for dlerror(). */

/* Searches the objects that every other one can bind to, from the one after ours. */
void *ut_gl_find_global(const char *name);

/* Searches the object at `caller` and its dependencies, which a plug-in has to itself. */
void *ut_gl_find_local(const void *caller, const char *name);

/* Searches every loaded library. */
void *ut_gl_find_anywhere(const char *name);

/* Searches those of the system's OpenGL libraries that the program has loaded. With `wanted`, it
 * finds only that address. A library that it has looked at stays loaded. */
void *ut_gl_find_in_system(const char *name, const void *wanted);
