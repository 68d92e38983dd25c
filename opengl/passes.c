#include "passes.h"

#include "framebuffers.h"
#include "hooks.h"
#include "programs.h"
#include "statistics.h"

/* llvmpipe shades vertices inside the draw. Below this many, reading the clock around it would cost
 * more than it tells. */
#define FEW_VERTICES 64

/* A program may never submit. Its batch is closed at this size, so that queries come back. */
#define MAX_STAMPS_IN_BATCH 1024

void ut_gl_pause_pass(struct ut_gl_context *self)
{
    struct ut_gl_pass *pass = &self->pass;
    self->plain_draw_limit = 0;
    if (pass->state != UT_GL_PASS_OPEN)
        return;
    pass->state = UT_GL_PASS_PAUSED;
    if (!pass->is_timed)
        return;
    ut_gl_stop_counting(self);
    pass->end_from = u_trace_end_iterator(&self->timer.trace);
    ut_gl_attach_statistics(self, UT_GL_DRAWS);
    UT_GL_RECORD(self, end_render_pass, &pass->programs, pass->draws, pass->clears);
    pass->end_until = u_trace_end_iterator(&self->timer.trace);
    self->timer.may_share = !self->timer.is_llvmpipe && !self->timer.serializes;
}

void ut_gl_end_pass(struct ut_gl_context *self)
{
    ut_gl_pause_pass(self);
    self->pass.state = UT_GL_PASS_CLOSED;
}

/* `target` is NULL for a pass that is not timed. */
static void open_pass(struct ut_gl_context *self, const struct ut_gl_target *target)
{
    struct ut_gl_pass *pass = &self->pass;
    pass->number++;
    pass->draws = pass->clears = 0;
    pass->is_timed = target;
    self->counting.misses_work = false;
    if (!target)
        return;
    pass->target = target->identity;
    ut_program_set_clear(&pass->programs);
    memset(pass->recent_programs, 0, sizeof(pass->recent_programs));
    UT_GL_RECORD(self, start_render_pass, target);
}

static void limit_batch(struct ut_gl_context *self)
{
    if (UT_UNLIKELY(self->timer.stamps.count >= MAX_STAMPS_IN_BATCH)) {
        ut_gl_close_batch(self, false);
        ut_gl_timer_collect(&self->timer);
    }
}

static void enter_pass(struct ut_gl_context *self, GLuint framebuffer)
{
    struct ut_gl_pass *pass = &self->pass;
    const bool is_bound = framebuffer == self->draw_framebuffer;
    if (pass->state == UT_GL_PASS_CLOSED || pass->target_may_differ || !is_bound) {
        const struct ut_gl_target *target = trace_start_render_pass_is_on(&self->timer.trace)
                                                ? ut_gl_describe_framebuffer(self, framebuffer)
                                                : NULL;
        if (!target || !pass->is_timed || target->identity != pass->target)
            ut_gl_end_pass(self);
        if (pass->state == UT_GL_PASS_CLOSED) {
            limit_batch(self);
            open_pass(self, target);
        }
        pass->target_may_differ = !is_bound;
    }
    if (pass->state == UT_GL_PASS_PAUSED && pass->is_timed)
        u_trace_disable_event_range(pass->end_from, pass->end_until);
    pass->state = UT_GL_PASS_OPEN;
}

bool ut_gl_begin_draw(struct ut_gl_context *self, uint32_t draws)
{
    if (self->timer.is_suspended)
        return false;
    enter_pass(self, self->draw_framebuffer);
    self->pass.draws += draws;
    if (!self->timer.has_work && !self->timer.first_unplaced)
        limit_batch(self);
    if (self->pass.is_timed)
        ut_gl_add_program_to_pass(self);
    if (ut_gl_takes_statistics(self) && self->pass.is_timed)
        ut_gl_count_work(self, UT_GL_DRAWS);
    if (trace_start_draw_is_on(&self->timer.trace))
        self->plain_draw_limit = 0;
    else
        self->plain_draw_limit = self->timer.first_unplaced ? FEW_VERTICES : UINT64_MAX;
    return true;
}

void ut_gl_begin_clear(struct ut_gl_context *self, GLuint framebuffer)
{
    if (self->timer.is_suspended)
        return;
    enter_pass(self, framebuffer);
    self->pass.clears++;
    if (self->pass.target_may_differ)
        self->plain_draw_limit = 0;
    ut_gl_timer_note_work(&self->timer);
}

void ut_gl_close_batch(struct ut_gl_context *self, bool ends_frame)
{
    ut_gl_stop_counting(self);
    const uint32_t id = u_trace_has_points(&self->timer.trace) ? u_trace_next_submission_id() : 0;
    UT_GL_SUBMIT_SCOPE(id, id, "implicit flush");
    ut_gl_timer_close_batch(&self->timer, id, ends_frame);
}

bool ut_gl_begin_action(struct ut_gl_context *self)
{
    if (self->timer.is_suspended)
        return false;
    ut_gl_end_pass(self);
    limit_batch(self);
    return true;
}
