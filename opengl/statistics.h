/* Decides which work our pipeline statistics queries may count, and keeps them away from the
 * program's own. A range gets statistics only if all of its work was counted. */
#pragma once

#include "context.h"

static inline bool ut_gl_takes_statistics(const struct ut_gl_context *self)
{
    return UT_UNLIKELY(self->timer.statistic_queries.driver != NULL);
}

/* Call before each draw of a timed pass that takes its whole hook, or before a timed dispatch. */
void ut_gl_count_work(struct ut_gl_context *self, enum ut_gl_work work);

/* Ends our queries, if they are active. The next draw begins them again. */
void ut_gl_stop_counting(struct ut_gl_context *self);

/* Call just before the end of a pass's or a dispatch's range. */
void ut_gl_attach_statistics(struct ut_gl_context *self, enum ut_gl_work work);

/* Call for draws of the open pass that go uncounted, because of a display list. */
void ut_gl_miss_draws(struct ut_gl_context *self);

/* Call before the program begins, ends or asks about a query of any type. */
void ut_gl_before_programs_query(struct ut_gl_context *self, GLenum target);
