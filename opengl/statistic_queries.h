/* One context's pipeline statistics queries. OpenGL needs a query for each statistic, and ties it
 * to that for good, so they are used and recycled in groups. The context must be current. */
#pragma once

#include <stdint.h>

#include "model/statistics.h"
#include "queries.h"

/* How many of the context's queries are set aside for this. */
#define UT_GL_STATISTIC_QUERIES 16384

/* The most bytes that the results of a group take. */
#define UT_GL_STATISTICS_SIZE (UT_STATISTIC_COUNT * sizeof(uint64_t))

enum ut_gl_work {
    UT_GL_DRAWS,
    UT_GL_DISPATCHES,
    UT_GL_WORK_COUNT,
};

struct ut_gl_query_group {
    struct ut_gl_query_group *next; /* its holder may use this for a list */
    struct ut_gl_query_group *next_made;
    enum ut_gl_work work;
    GLuint names[UT_STATISTIC_COUNT];
    char *results; /* where ut_gl_groups_read() puts them */
};

/* Zeroed means that there are no statistics. */
struct ut_gl_statistic_queries {
    const struct ut_gl_driver *driver;
    uint32_t sets[UT_GL_WORK_COUNT]; /* the statistics that the driver has for each kind of work */
    GLuint *fresh_names;
    uint32_t fresh_count;
    struct ut_gl_query_group *made, *unused[UT_GL_WORK_COUNT];
};

/* Takes names from `queries`, which has used none yet. Says once why, if there are no statistics.
 */
void ut_gl_statistic_queries_init(struct ut_gl_statistic_queries *pool,
                                  const struct ut_gl_driver *driver, struct ut_gl_queries *queries);

/* Needs no current context. */
void ut_gl_statistic_queries_fini(struct ut_gl_statistic_queries *pool);

bool ut_gl_is_statistics_target(GLenum target);

/* Whether any query that such a group needs is active. */
bool ut_gl_is_counting(const struct ut_gl_statistic_queries *pool, enum ut_gl_work work);

/* Returns NULL where all are in use. */
struct ut_gl_query_group *ut_gl_group_begin(struct ut_gl_statistic_queries *pool,
                                            enum ut_gl_work work);
void ut_gl_group_end(const struct ut_gl_statistic_queries *pool,
                     const struct ut_gl_query_group *group);

/* These take a list, the newest first, which may be empty. No query buffer may be bound. */
bool ut_gl_groups_are_available(const struct ut_gl_statistic_queries *pool,
                                const struct ut_gl_query_group *groups);
void ut_gl_groups_read(const struct ut_gl_statistic_queries *pool,
                       const struct ut_gl_query_group *groups);
void ut_gl_groups_release(struct ut_gl_statistic_queries *pool, struct ut_gl_query_group *groups);
