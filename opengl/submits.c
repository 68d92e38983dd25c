#include "submits.h"

#include "hooks.h"
#include "interpose/polling.h"
#include "interpose/thread_times.h"
#include "passes.h"

void ut_gl_submit_frame(struct ut_gl_context *self, bool ends_frame)
{
    if (self->timer.is_suspended)
        return;
    self->submits++;
    ut_gl_end_pass(self);
    ut_gl_close_batch(self, ends_frame);
}

void ut_gl_submit(struct ut_gl_context *self)
{
    ut_gl_submit_frame(self, false);
    ut_thread_times_sample();
}

void ut_gl_flush(struct ut_gl_context *self, PFN_glFlush next)
{
    if (self->timer.is_suspended) {
        next();
        return;
    }
    ut_polling_stop();
    self->submits++;
    const uint32_t id = u_trace_next_submission_id();
    {
        U_TRACE_SCOPE_SUBMIT("glFlush", id);
        ut_gl_end_pass(self);
        ut_gl_timer_close_batch(&self->timer, id, false);
        next();
    }
    ut_gl_timer_collect(&self->timer);
    ut_thread_times_sample();
}

void ut_gl_before_fence(struct ut_gl_context *self)
{
    if (self->timer.is_suspended)
        return;
    ut_gl_pause_pass(self);
    self->timer.may_share = false;
}

void ut_gl_before_sync_wait(struct ut_gl_context *self)
{
    if (self && self->pass.state != UT_GL_PASS_OPEN && u_trace_has_points(&self->timer.trace)) {
        ut_gl_submit(self);
        ut_gl_timer_collect(&self->timer);
    }
}

bool ut_gl_before_query_read(struct ut_gl_context *self, GLuint name, GLenum what)
{
    if (self->is_in_begin || ut_gl_query_buffer(&self->driver))
        return false;
    if (what == GL_QUERY_RESULT)
        ut_polling_stop();
    if (self->recent_queries[name % UT_GL_RECENT_QUERIES].name == name &&
        self->recent_queries[name % UT_GL_RECENT_QUERIES].submits == self->submits) {
        ut_gl_submit(self);
        ut_gl_timer_collect(&self->timer);
    }
    return true;
}
