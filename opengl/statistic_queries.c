#include "statistic_queries.h"

#include <stdlib.h>

#include "base/keep_errno.h"
#include "base/log.h"
#include "interpose/objects.h"

/* `version` is the first that is sure to have the stage. */
static const struct {
    GLenum target;
    unsigned version;
} statistics[] = {
    [UT_INPUT_VERTICES] = {GL_VERTICES_SUBMITTED, 30},
    [UT_INPUT_PRIMITIVES] = {GL_PRIMITIVES_SUBMITTED, 30},
    [UT_VERTEX_INVOCATIONS] = {GL_VERTEX_SHADER_INVOCATIONS, 30},
    [UT_GEOMETRY_INVOCATIONS] = {GL_GEOMETRY_SHADER_INVOCATIONS, 40},
    [UT_GEOMETRY_PRIMITIVES] = {GL_GEOMETRY_SHADER_PRIMITIVES_EMITTED, 32},
    [UT_CLIPPING_INVOCATIONS] = {GL_CLIPPING_INPUT_PRIMITIVES, 30},
    [UT_CLIPPING_PRIMITIVES] = {GL_CLIPPING_OUTPUT_PRIMITIVES, 30},
    [UT_FRAGMENT_INVOCATIONS] = {GL_FRAGMENT_SHADER_INVOCATIONS, 30},
    [UT_TESSELLATION_PATCHES] = {GL_TESS_CONTROL_SHADER_PATCHES, 40},
    [UT_TESSELLATION_INVOCATIONS] = {GL_TESS_EVALUATION_SHADER_INVOCATIONS, 40},
    [UT_COMPUTE_INVOCATIONS] = {GL_COMPUTE_SHADER_INVOCATIONS, 43},
};

/* Removes the first statistic from a set that is not empty, and returns it. */
static uint32_t take_lowest(uint32_t *set)
{
    const uint32_t statistic = (uint32_t)__builtin_ctz(*set);
    *set &= *set - 1;
    return statistic;
}

static GLint ask(const struct ut_gl_driver *driver, uint32_t statistic, GLenum what)
{
    GLint value = 0;
    driver->GetQueryiv(statistics[statistic].target, what, &value);
    return value;
}

void ut_gl_statistic_queries_init(struct ut_gl_statistic_queries *pool,
                                  const struct ut_gl_driver *driver, struct ut_gl_queries *queries)
{
    uint32_t set = 0;
    for (uint32_t i = 0; driver->has_statistics && i < UT_COUNT(statistics); i++) {
        if (driver->version >= statistics[i].version && ask(driver, i, GL_QUERY_COUNTER_BITS))
            set |= 1u << i;
    }
    if (!set) {
        UT_LOG_ONCE("%s has no pipeline statistics: %s", driver->renderer,
                    driver->is_es ? "OpenGL ES has no such queries"
                                  : "it lacks GL_ARB_pipeline_statistics_query");
        return;
    }
    GLuint *names = calloc(UT_GL_STATISTIC_QUERIES, sizeof(*names));
    if (!names) {
        ut_interpose_out_of_memory();
        return;
    }
    *pool = (struct ut_gl_statistic_queries){
        driver, {set & UT_DRAW_STATISTICS, set & ~UT_DRAW_STATISTICS}, .fresh_names = names};
    while (pool->fresh_count < UT_GL_STATISTIC_QUERIES && queries->unused_count)
        names[pool->fresh_count++] = ut_gl_queries_take(queries);
}

void ut_gl_statistic_queries_fini(struct ut_gl_statistic_queries *pool)
{
    for (struct ut_gl_query_group *next; pool->made; pool->made = next) {
        next = pool->made->next_made;
        free(pool->made);
    }
    free(pool->fresh_names);
}

bool ut_gl_is_statistics_target(GLenum target)
{
    for (size_t i = 0; i < UT_COUNT(statistics); i++) {
        if (statistics[i].target == target)
            return true;
    }
    return false;
}

bool ut_gl_is_counting(const struct ut_gl_statistic_queries *pool, enum ut_gl_work work)
{
    for (uint32_t left = pool->sets[work]; left;) {
        if (ask(pool->driver, take_lowest(&left), GL_CURRENT_QUERY))
            return true;
    }
    return false;
}

static struct ut_gl_query_group *take_group(struct ut_gl_statistic_queries *pool,
                                            enum ut_gl_work work)
{
    struct ut_gl_query_group *group = pool->unused[work];
    if (group) {
        pool->unused[work] = group->next;
        return group;
    }
    UT_KEEP_ERRNO;
    if (pool->fresh_count < UT_STATISTIC_COUNT || !(group = calloc(1, sizeof(*group))))
        return NULL;
    group->work = work;
    for (uint32_t left = pool->sets[work]; left;)
        group->names[take_lowest(&left)] = pool->fresh_names[--pool->fresh_count];
    group->next_made = pool->made;
    return pool->made = group;
}

struct ut_gl_query_group *ut_gl_group_begin(struct ut_gl_statistic_queries *pool,
                                            enum ut_gl_work work)
{
    struct ut_gl_query_group *group = take_group(pool, work);
    if (!group)
        return NULL;
    group->next = NULL;
    for (uint32_t left = pool->sets[work]; left;) {
        const uint32_t statistic = take_lowest(&left);
        pool->driver->BeginQuery(statistics[statistic].target, group->names[statistic]);
    }
    return group;
}

void ut_gl_group_end(const struct ut_gl_statistic_queries *pool,
                     const struct ut_gl_query_group *group)
{
    for (uint32_t left = pool->sets[group->work]; left;)
        pool->driver->EndQuery(statistics[take_lowest(&left)].target);
}

/* Queries of one type finish in order, so the newest group stands for the others. */
bool ut_gl_groups_are_available(const struct ut_gl_statistic_queries *pool,
                                const struct ut_gl_query_group *groups)
{
    GLuint available = GL_TRUE;
    for (uint32_t left = groups ? pool->sets[groups->work] : 0; left && available;) {
        pool->driver->GetQueryObjectuiv(groups->names[take_lowest(&left)],
                                        GL_QUERY_RESULT_AVAILABLE, &available);
    }
    return available;
}

void ut_gl_groups_read(const struct ut_gl_statistic_queries *pool,
                       const struct ut_gl_query_group *groups)
{
    for (; groups; groups = groups->next) {
        char *next = groups->results;
        for (uint32_t left = pool->sets[groups->work]; left;) {
            GLuint64 value = 0;
            pool->driver->GetQueryObjectui64v(groups->names[take_lowest(&left)], GL_QUERY_RESULT,
                                              &value);
            next = mempcpy(next, &value, sizeof(value));
        }
    }
}

void ut_gl_groups_release(struct ut_gl_statistic_queries *pool, struct ut_gl_query_group *groups)
{
    for (struct ut_gl_query_group *next; groups; groups = next) {
        next = groups->next;
        groups->next = pool->unused[groups->work];
        pool->unused[groups->work] = groups;
    }
}
