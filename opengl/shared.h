/* What the interposer remembers of the objects that a group of contexts shares. Thread safe. */
#pragma once

#include <stdatomic.h>

#include "gl_api.h"
#include "interpose/objects.h"

struct ut_gl_shared {
    atomic_uint references;

    /* Incremented when an image or a label changes, to invalidate descriptions of framebuffers. */
    atomic_uint generation;

    struct ut_objects labels; /* by ut_gl_key() */

    pthread_mutex_t lock;  /* guards these two and their records, which are malloc'ed */
    struct ut_map images;  /* by ut_gl_key() */
    struct ut_map shaders; /* programs too: the two have one set of names */
};

static inline uint64_t ut_gl_key(GLenum type, GLuint name)
{
    return (uint64_t)type << 32 | name;
}

/* Returns NULL when memory runs out. */
struct ut_gl_shared *ut_gl_shared_create(void);

void ut_gl_shared_unref(struct ut_gl_shared *shared);

/* Frees a table whose records are malloc'ed. */
void ut_gl_free_table(struct ut_map *table);

/* Returns the record of `key`, which is added zeroed if it is missing. NULL when memory runs out.
 */
void *ut_gl_find_or_add(struct ut_map *table, uint64_t key, size_t size);
