#include "queries.h"

#include <stdlib.h>

#include "base/macros.h"

#define MARKER UINT32_MAX

bool ut_gl_queries_init(struct ut_gl_queries *queries, const struct ut_gl_driver *driver,
                        uint32_t count)
{
    GLuint *names = calloc(count, sizeof(*names));
    if (!names)
        return false;
    driver->GenQueries((GLsizei)count, names);
    bool are_first = true;
    for (uint32_t i = 0; i < count; i++)
        are_first &= names[i] && names[i] <= count;
    *queries = (struct ut_gl_queries){are_first ? count : 0, names, names[0] ? count : 0};
    return true;
}

void ut_gl_queries_fini(struct ut_gl_queries *queries)
{
    free(queries->unused);
}

GLuint ut_gl_mark_names(GLsizei count, GLuint *names)
{
    if (count <= 0 || !names)
        return 0;
    const GLuint replaced = names[0];
    names[0] = MARKER;
    return replaced;
}

void ut_gl_names_to_program(const struct ut_gl_queries *queries, GLsizei count, GLuint *names,
                            GLuint replaced)
{
    if (count <= 0 || !names)
        return;
    if (names[0] == MARKER) {
        names[0] = replaced;
        return;
    }
    for (GLsizei i = 0; i < count; i++)
        names[i] -= names[i] > queries->offset ? queries->offset : 0;
}

void ut_gl_queries_delete(const struct ut_gl_queries *queries, PFN_glDeleteQueries next,
                          GLsizei count, const GLuint *names)
{
    if (count <= 0 || !names) {
        next(count, names);
        return;
    }
    GLuint moved[64];
    for (size_t left = (size_t)count, part; left; left -= part, names += part) {
        part = UT_MIN(left, UT_COUNT(moved));
        for (size_t i = 0; i < part; i++)
            moved[i] = ut_gl_query_to_driver(queries, names[i]);
        next((GLsizei)part, moved);
    }
}
