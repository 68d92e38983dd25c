#include "statistics.h"

#include "base/log.h"
#include "gpu/statistics.h"

static bool program_counts(const struct ut_gl_context *self, enum ut_gl_work work)
{
    const struct ut_gl_counting *counting = &self->counting;
    return counting->lists_hold_queries ||
           (counting->program_has_queries &&
            ut_gl_is_counting(&self->timer.statistic_queries, work));
}

void ut_gl_count_work(struct ut_gl_context *self, enum ut_gl_work work)
{
    struct ut_gl_counting *counting = &self->counting;
    struct ut_gl_statistic_queries *pool = &self->timer.statistic_queries;
    if (work == UT_GL_DISPATCHES)
        counting->misses_work = false;
    if (!pool->sets[work] || counting->active || counting->misses_work)
        return;
    if (program_counts(self, work))
        UT_LOG_ONCE("the program takes pipeline statistics itself, so the passes and dispatches "
                    "that its queries cover have none in the trace");
    else if (!(counting->active = ut_gl_group_begin(pool, work)))
        UT_LOG_ONCE("no room for more queries: some passes and dispatches have no statistics");
    counting->misses_work = !counting->active;
}

void ut_gl_stop_counting(struct ut_gl_context *self)
{
    struct ut_gl_query_group *group = self->counting.active;
    struct ut_gl_timer *timer = &self->timer;
    if (!group)
        return;
    self->counting.active = NULL;
    self->plain_draw_limit = 0;
    ut_gl_group_end(&timer->statistic_queries, group);

    const struct u_trace_address slot =
        ut_statistics_add_query(&timer->trace, timer->statistic_queries.sets[group->work]);
    if (!slot.bo) {
        ut_gl_groups_release(&timer->statistic_queries, group);
        return;
    }
    group->results = (char *)slot.bo + slot.offset;
    group->next = timer->stamps.query_groups;
    timer->stamps.query_groups = group;
}

void ut_gl_attach_statistics(struct ut_gl_context *self, enum ut_gl_work work)
{
    const uint32_t set = self->timer.statistic_queries.sets[work];
    ut_gl_stop_counting(self);
    if (set)
        ut_statistics_end_range(&self->timer.trace, self->counting.misses_work ? 0 : set);
}

void ut_gl_miss_draws(struct ut_gl_context *self)
{
    if (ut_gl_takes_statistics(self))
        UT_LOG_ONCE("a pass has no statistics where a display list is compiled as it draws, or "
                    "where one holds half of a draw");
    self->counting.misses_work = true;
}

void ut_gl_before_programs_query(struct ut_gl_context *self, GLenum target)
{
    if (!ut_gl_takes_statistics(self) || !ut_gl_is_statistics_target(target))
        return;
    self->counting.program_has_queries = true;
    self->counting.lists_hold_queries |= self->is_in_list;
    if (!self->timer.is_suspended)
        ut_gl_stop_counting(self);
}
