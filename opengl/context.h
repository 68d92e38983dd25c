/* What the interposer keeps for one context. Only the thread on which the context is current uses
 * it, except where a member says otherwise. The functions that take one need it to be current. */
#pragma once

#include "arguments.h"
#include "gl_tracepoints.h"
#include "interpose/shaders.h"
#include "shared.h"
#include "timer.h"

#define UT_GL_MAX_GROUPS 128
#define UT_GL_RECENT_PROGRAMS 64
#define UT_GL_RECENT_QUERIES 256

enum ut_gl_pass_state {
    UT_GL_PASS_CLOSED,
    UT_GL_PASS_OPEN,
    UT_GL_PASS_PAUSED, /* its end is recorded, and is taken back if more of its work follows */
};

struct ut_gl_pass {
    enum ut_gl_pass_state state;
    uint32_t draws, clears;
    uint32_t number; /* of the last one that was opened */
    bool is_timed;
    bool target_may_differ; /* from the bound framebuffer */
    uint64_t target;        /* its identity */
    struct u_trace_iterator end_from, end_until;
    struct ut_program_set programs;
    GLuint recent_programs[UT_GL_RECENT_PROGRAMS]; /* names that are in `programs`, by hash */
};

/* For pipeline statistics. */
struct ut_gl_counting {
    struct ut_gl_query_group *active; /* or NULL */
    bool misses_work;                 /* of the present pass or dispatch */
    bool program_has_queries;         /* it has used a statistics target */
    bool lists_hold_queries;          /* so any call of a display list may begin one */
};

enum ut_gl_group_kind {
    UT_GL_DEBUG_GROUP,
    UT_GL_MARKER,
    UT_GL_BLOCK_SCOPE,
    UT_GL_EXPLICIT_SCOPE,
    UT_GL_GROUP_KINDS,
};

struct ut_gl_group {
    enum ut_gl_group_kind kind;
    bool is_timed;
    uint32_t pass_number; /* of the last pass that was opened before it */
    uint64_t id;          /* of a block's scope */
};

struct ut_gl_context {
    /* A draw with fewer vertices only has to be counted. 0 sends the next through its whole hook.
     */
    uint64_t plain_draw_limit;
    struct ut_gl_pass pass;
    struct ut_gl_timer timer;
    struct ut_gl_counting counting;

    /* What the program has bound, if its calls succeeded. */
    GLuint draw_framebuffer, read_framebuffer, program, pipeline;
    GLuint deleted_program; /* while it was in use */
    uint32_t viewport_size; /* only to be compared */

    /* The identity of the program that draws, and of the one that computes. */
    struct ut_gl_bound_program {
        struct ut_program identity;
        bool is_known;
    } drawing, computing;

    /* Display lists and glBegin. */
    GLenum list_mode; /* 0 outside glNewList */
    bool is_in_begin, is_in_list, is_draw_timed;
    bool lists_set_programs, lists_hold_half_draws;
    bool lists_ran; /* since `program` was known */

    uint32_t group_count;
    uint32_t too_deep[UT_GL_GROUP_KINDS]; /* how many are open that did not fit */
    GLint debug_group_depth;
    struct ut_gl_group groups[UT_GL_MAX_GROUPS];

    /* The program's queries that were used since the last submit, by hash. */
    uint32_t submits;
    struct {
        GLuint name;
        uint32_t submits;
    } recent_queries[UT_GL_RECENT_QUERIES];

    /* Objects that contexts do not share. */
    struct ut_map framebuffers, pipelines;
    struct ut_objects labels;

    uintptr_t surface, last_surface; /* the one that it draws to, or 0; the last that was not */
    struct ut_gl_target default_target;

    /* Constant. */
    struct ut_gl_shared *shared;
    struct ut_gl_driver driver; /* from when it is first current */
    const struct ut_gl_window_system *system;
    void *display, *handle;

    /* The lock of contexts.c guards these. */
    struct ut_gl_context *next;
    unsigned users; /* the threads on which it is, or is being made, current */
    bool is_destroyed, is_started;
};

/* NULL without a current context. */
extern __attribute__((visibility("hidden"),
                      tls_model("initial-exec"))) _Thread_local struct ut_gl_context *ut_gl_current;

/* Records a tracepoint even if it has been switched off, so that a range that began also ends. */
#define UT_GL_RECORD(self, name, ...)                                                       \
    __trace_gl_tracepoints_##name(&(self)->timer.trace, U_TRACE_TYPE_REQUIRE_QUEUING, NULL, \
                                  ##__VA_ARGS__)
