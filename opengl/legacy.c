#include "legacy.h"

#include "passes.h"
#include "programs.h"
#include "statistics.h"

static void update_suspension(struct ut_gl_context *self)
{
    self->timer.is_suspended = self->is_in_begin || self->is_in_list;
}

void ut_gl_begin_immediate(struct ut_gl_context *self, GLenum mode)
{
    if (!self->driver.has_legacy || mode > GL_PATCHES || self->is_in_begin)
        return;
    if (self->plain_draw_limit) {
        self->pass.draws++;
    } else if (ut_gl_begin_draw(self, 1)) {
        self->is_draw_timed = trace_start_draw_immediate_is_on(&self->timer.trace);
        if (self->is_draw_timed)
            UT_GL_RECORD(self, start_draw_immediate, ut_gl_draw_program(self), mode);
        ut_gl_timer_note_work(&self->timer);
    }
    self->is_in_begin = self->timer.is_suspended = true;
}

void ut_gl_end_immediate(struct ut_gl_context *self)
{
    self->lists_hold_half_draws |= self->is_in_list && !self->is_in_begin;
    self->is_in_begin = false;
    update_suspension(self);
    if (UT_UNLIKELY(self->is_draw_timed)) {
        self->is_draw_timed = false;
        UT_GL_RECORD(self, end_draw_immediate);
    }
}

/* A list that also runs may draw, and its pass can only begin before it. */
void ut_gl_before_new_list(struct ut_gl_context *self, GLenum mode)
{
    if (self->driver.has_legacy && mode == GL_COMPILE_AND_EXECUTE && ut_gl_begin_draw(self, 1)) {
        ut_gl_timer_note_work(&self->timer);
        ut_gl_miss_draws(self);
    }
    /* The end of a query would become a part of the list. */
    if (!self->timer.is_suspended)
        ut_gl_stop_counting(self);
}

void ut_gl_note_list_mode(struct ut_gl_context *self)
{
    if (!self->driver.has_legacy)
        return;
    /* A glBegin that was only compiled does not keep the list from ending. */
    if (self->is_in_begin && self->list_mode == GL_COMPILE) {
        self->lists_hold_half_draws = true;
        self->is_in_begin = false;
    }
    if (self->is_in_begin)
        return;
    self->is_in_list = ut_gl_get(&self->driver, GL_LIST_INDEX);
    self->list_mode = self->is_in_list ? (GLenum)ut_gl_get(&self->driver, GL_LIST_MODE) : 0;
    self->plain_draw_limit = 0;
    update_suspension(self);
}

/* After a list with half a draw, we do not know whether the context is between glBegin and glEnd.
 * So from then on no call of a list makes us call the driver, unless it has to open a pass. */
bool ut_gl_begin_display_lists(struct ut_gl_context *self, GLsizei count)
{
    if (!self->driver.has_legacy || count <= 0)
        return false;
    if (!self->lists_hold_half_draws)
        return ut_gl_begin_draw(self, (uint32_t)count);
    if (self->pass.state == UT_GL_PASS_OPEN && !self->pass.target_may_differ)
        self->pass.draws += self->timer.is_suspended ? 0 : (uint32_t)count;
    else if (!ut_gl_begin_draw(self, (uint32_t)count))
        return false;
    ut_gl_timer_note_work(&self->timer);
    if (!self->counting.active && !self->timer.is_suspended)
        ut_gl_miss_draws(self);
    /* A list may also end a draw that glBegin began. */
    self->is_in_begin &= self->is_in_list;
    update_suspension(self);
    return false;
}
