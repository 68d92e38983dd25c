/* Display lists and glBegin. A timestamp would be stored in a list that is being compiled, and is
 * an error between glBegin and glEnd, so the timer is suspended in both. */
#pragma once

#include "context.h"

void ut_gl_begin_immediate(struct ut_gl_context *self, GLenum mode);
void ut_gl_end_immediate(struct ut_gl_context *self);

void ut_gl_before_new_list(struct ut_gl_context *self, GLenum mode);

/* Call after glNewList and glEndList, either of which may have failed. */
void ut_gl_note_list_mode(struct ut_gl_context *self);

/* Returns whether the call may get a range of its own. */
bool ut_gl_begin_display_lists(struct ut_gl_context *self, GLsizei count);

static inline void ut_gl_after_display_lists(struct ut_gl_context *self)
{
    if (self->lists_set_programs) {
        self->lists_ran = true;
        self->plain_draw_limit = 0;
    }
}
