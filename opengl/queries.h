/* The interposer's query objects in one context, which the program must not notice.
 *
 * They are the first that the context makes, and so have the names from 1 to some N. Hooks add N to
 * each name that the program gives, and subtract it from each that it gets. So the program sees the
 * names that it would without us, whichever way the driver picks them, and may invent its own. */
#pragma once

#include "driver.h"

struct ut_gl_queries {
    GLuint offset; /* N, or 0 if the driver gave us other names */
    GLuint *unused;
    uint32_t unused_count;
};

/* Call when the context is first current. Returns false when memory runs out. */
bool ut_gl_queries_init(struct ut_gl_queries *queries, const struct ut_gl_driver *driver,
                        uint32_t count);

/* The objects themselves end with the context. */
void ut_gl_queries_fini(struct ut_gl_queries *queries);

/* Returns 0 if all are in use. The last one returned comes first, since a driver gives a query its
 * memory when it is first used. */
static inline GLuint ut_gl_queries_take(struct ut_gl_queries *queries)
{
    return queries->unused_count ? queries->unused[--queries->unused_count] : 0;
}

static inline void ut_gl_queries_return(struct ut_gl_queries *queries, GLuint query)
{
    queries->unused[queries->unused_count++] = query;
}

static inline GLuint ut_gl_query_to_driver(const struct ut_gl_queries *queries, GLuint name)
{
    return name && name <= UINT32_MAX - queries->offset ? name + queries->offset : name;
}

/* The same for a name that is given with its object's type. */
static inline GLuint ut_gl_object_to_driver(const struct ut_gl_queries *queries, GLenum type,
                                            GLuint name)
{
    return type == GL_QUERY || type == GL_QUERY_OBJECT_EXT ? ut_gl_query_to_driver(queries, name)
                                                           : name;
}

/* A command that returns names writes none if it fails. So its first name is replaced by a marker
 * before the call, and put back if the marker is still there after it. */
GLuint ut_gl_mark_names(GLsizei count, GLuint *names);
void ut_gl_names_to_program(const struct ut_gl_queries *queries, GLsizei count, GLuint *names,
                            GLuint replaced);

void ut_gl_queries_delete(const struct ut_gl_queries *queries, PFN_glDeleteQueries next,
                          GLsizei count, const GLuint *names);
