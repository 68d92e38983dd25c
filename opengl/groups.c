#include "groups.h"

#include "base/log.h"
#include "framebuffers.h"
#include "gpu/scope.h"
#include "interpose/names.h"
#include "passes.h"
#include "programs.h"

struct name {
    char text[U_TRACE_MAX_NAME + 1];
};

static const char *terminated(struct name *copy, GLsizei length, const char *text)
{
    if (!text || length < 0)
        return text ? text : "";
    const size_t size = strnlen(text, UT_MIN((size_t)length, sizeof(copy->text) - 1));
    copy->text[size] = '\0';
    return memcpy(copy->text, text, size);
}

static bool is_scope(enum ut_gl_group_kind kind)
{
    return kind == UT_GL_BLOCK_SCOPE || kind == UT_GL_EXPLICIT_SCOPE;
}

/* Returns whether the caller has to record its start. */
static bool push(struct ut_gl_context *self, enum ut_gl_group_kind kind, uint64_t id)
{
    if (self->group_count == UT_GL_MAX_GROUPS) {
        UT_LOG_ONCE("OpenGL groups and scopes that are nested more than %d deep are not timed",
                    UT_GL_MAX_GROUPS);
        self->too_deep[kind]++;
        return false;
    }
    const bool is_timed =
        !self->timer.is_suspended && trace_start_debug_annotation_is_on(&self->timer.trace);
    self->groups[self->group_count++] = (struct ut_gl_group){kind, is_timed, self->pass.number, id};
    if (is_timed)
        ut_gl_pause_pass(self);
    return is_timed;
}

static void push_text(struct ut_gl_context *self, enum ut_gl_group_kind kind, GLsizei length,
                      const char *text)
{
    struct name copy;
    if (push(self, kind, 0)) {
        text = terminated(&copy, length, text);
        UT_GL_RECORD(self, start_debug_annotation, *text ? text : "(unnamed label)");
    }
    self->timer.may_share = false;
}

static void remove_group(struct ut_gl_context *self, uint32_t index, bool is_abandoned)
{
    const struct ut_gl_group group = self->groups[index];
    memmove(&self->groups[index], &self->groups[index + 1],
            (--self->group_count - index) * sizeof(group));
    if (!group.is_timed)
        return;
    if (group.pass_number != self->pass.number)
        ut_gl_end_pass(self);
    if (!is_scope(group.kind))
        UT_GL_RECORD(self, end_debug_annotation);
    else if (is_abandoned)
        ut_gpu_scope_abandon(&self->timer.trace, NULL);
    else
        ut_gpu_scope_end(&self->timer.trace, NULL);
    self->timer.may_share = false;
    self->plain_draw_limit = 0;
}

/* A scope's end abandons the scopes that are still open inside it. */
static void pop(struct ut_gl_context *self, enum ut_gl_group_kind kind, uint64_t id)
{
    if (self->too_deep[kind]) {
        self->too_deep[kind]--;
        return;
    }
    uint32_t end = self->group_count;
    while (end && (self->groups[end - 1].kind != kind || self->groups[end - 1].id != id))
        end--;
    if (!end)
        return;
    for (uint32_t i = self->group_count; is_scope(kind) && i-- > end;) {
        if (is_scope(self->groups[i].kind))
            remove_group(self, i, true);
    }
    remove_group(self, end - 1, false);
}

void ut_gl_push_debug_group(struct ut_gl_context *self, GLenum source, GLsizei length,
                            const char *text)
{
    /* The driver's stack starts with one group of its own. */
    if (self->is_in_begin || self->debug_group_depth + 1 >= self->driver.max_group_depth ||
        (source != GL_DEBUG_SOURCE_APPLICATION && source != GL_DEBUG_SOURCE_THIRD_PARTY))
        return;
    const size_t size = length >= 0 ? (size_t)length : text ? strlen(text) : 0;
    if (size >= (size_t)self->driver.max_message_length)
        return;
    self->debug_group_depth++;
    push_text(self, UT_GL_DEBUG_GROUP, length, text);
}

void ut_gl_push_marker(struct ut_gl_context *self, GLsizei length, const char *text)
{
    push_text(self, UT_GL_MARKER, length ? length : -1, text);
}

void ut_gl_pop_group(struct ut_gl_context *self, enum ut_gl_group_kind kind)
{
    if (kind == UT_GL_DEBUG_GROUP) {
        if (self->is_in_begin || !self->debug_group_depth)
            return;
        self->debug_group_depth--;
    }
    pop(self, kind, 0);
}

static bool is_scope_timed(void)
{
    return ut_gl_current && trace_start_debug_annotation_is_on(&ut_gl_current->timer.trace);
}

static void begin_scope(uint64_t id, bool is_block, const struct ut_scope_call *call)
{
    struct ut_gl_context *self = ut_gl_current;
    if (!self)
        return;
    if (push(self, is_block ? UT_GL_BLOCK_SCOPE : UT_GL_EXPLICIT_SCOPE, is_block ? id : 0))
        ut_gpu_scope_begin(&self->timer.trace, NULL, call);
    self->timer.may_share = false;
}

static void end_scope(uint64_t id)
{
    if (ut_gl_current)
        pop(ut_gl_current, id ? UT_GL_BLOCK_SCOPE : UT_GL_EXPLICIT_SCOPE, id);
}

const struct ut_gl_scope_interface ut_gl_scopes = {sizeof(ut_gl_scopes), is_scope_timed,
                                                   begin_scope, end_scope};

void ut_gl_insert_mark(struct ut_gl_context *self, GLsizei length, const char *text)
{
    if (self->timer.is_suspended || !trace_debug_annotation_mark_is_on(&self->timer.trace))
        return;
    struct name copy;
    ut_gl_pause_pass(self);
    UT_GL_RECORD(self, debug_annotation_mark, terminated(&copy, length, text));
    self->timer.may_share = false;
}

void ut_gl_label_object(struct ut_gl_context *self, GLenum type, GLuint name, GLsizei length,
                        const char *text)
{
    struct name copy;
    switch (type) {
    case GL_TEXTURE:
    case GL_RENDERBUFFER:
        ut_names_set(&self->shared->labels, ut_gl_key(type, name), terminated(&copy, length, text));
        self->shared->generation++;
        break;
    case GL_FRAMEBUFFER:
        ut_names_set(&self->labels, ut_gl_key(type, name), terminated(&copy, length, text));
        ut_gl_change_framebuffer(self, name);
        break;
    case GL_PROGRAM:
    case GL_PROGRAM_OBJECT_EXT:
    case GL_SHADER:
    case GL_SHADER_OBJECT_EXT:
        ut_names_set(&self->shared->labels, ut_gl_key(GL_PROGRAM, name),
                     terminated(&copy, length, text));
        ut_gl_programs_changed(self);
        break;
    case GL_PROGRAM_PIPELINE:
    case GL_PROGRAM_PIPELINE_OBJECT_EXT:
        ut_names_set(&self->labels, ut_gl_key(GL_PROGRAM_PIPELINE, name),
                     terminated(&copy, length, text));
        ut_gl_programs_changed(self);
        break;
    default:
        break;
    }
}
