#include "contexts.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/keep_errno.h"
#include "base/lifecycle.h"
#include "base/settings.h"
#include "capture/switches.h"
#include "gl_switches.h"
#include "submits.h"
#include "swaps.h"

/* The timestamps that may be on their way through the GPU at once. */
#define QUERIES 8192
#define QUERIES_WITH_DRAWS 65536

/* How C++ destroys a thread's variables. That is before the destructors of pthread keys, in which
 * the OpenGL libraries forget the thread's context. */
int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *object); /* NOLINT */
extern void *__dso_handle;                                                            /* NOLINT */

_Thread_local struct ut_gl_context *ut_gl_current;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ut_gl_context *contexts; /* also destroyed ones that are still current */
static struct ut_map watched_displays;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* Call with the lock held. */
static struct ut_gl_context *find(const void *handle)
{
    struct ut_gl_context *context = contexts;
    while (context && (context->handle != handle || context->is_destroyed))
        context = context->next;
    return context;
}

/* Ending. */

static void drain(void *context)
{
    struct ut_gl_context *self = context;
    ut_gl_timer_drain(&self->timer);
}

static void finish_current(struct ut_gl_context *self)
{
    ut_gl_submit_frame(self, false);
    drain(self);
}

/* Where this runs, the program may have ended its context in a way that no hook saw. */
static void finish_thread(void *unused)
{
    (void)unused;
    struct ut_gl_context *self = ut_gl_current;
    if (self && (u_trace_has_points(&self->timer.trace) || ut_gl_timer_has_unread(&self->timer)) &&
        self->system->is_current(self->handle))
        finish_current(self);
}

static void free_context(struct ut_gl_context *context)
{
    ut_gl_surface_leave(context->last_surface);
    const bool has_ended = ut_gl_timer_fini(&context->timer);
    ut_program_set_fini(&context->pass.programs);
    ut_gl_free_table(&context->framebuffers);
    ut_gl_free_table(&context->pipelines);
    ut_objects_fini(&context->labels);
    ut_gl_shared_unref(context->shared);
    if (has_ended)
        free(context);
}

static void stop_using(struct ut_gl_context *context)
{
    if (!context)
        return;
    take_lock();
    const bool is_last = --context->users == 0 && context->is_destroyed;
    if (is_last) {
        struct ut_gl_context **link = &contexts;
        while (*link != context)
            link = &(*link)->next;
        *link = context->next;
    }
    release_lock();
    if (is_last)
        free_context(context);
}

/* Destroys one context with that handle, or on that display. Returns false if there is none. One
 * that is current on another thread lives on, and is drained when that thread releases it. */
static bool destroy_one(const void *handle, const void *display, bool may_borrow)
{
    UT_KEEP_ERRNO;
    take_lock();
    struct ut_gl_context *context = contexts;
    while (context && (context->is_destroyed ||
                       (handle ? context->handle != handle : context->display != display)))
        context = context->next;
    const bool is_idle = context && context->users++ == 0;
    if (context)
        context->is_destroyed = true;
    release_lock();
    if (!context)
        return false;

    if (context == ut_gl_current)
        finish_current(context);
    else if (is_idle && may_borrow && ut_gl_timer_has_unread(&context->timer))
        context->system->borrow(context->display, context->handle, drain, context);
    stop_using(context);
    return true;
}

void ut_gl_context_destroy(void *handle)
{
    if (handle)
        destroy_one(handle, NULL, true);
}

void ut_gl_display_close(void *display)
{
    while (destroy_one(NULL, display, true))
        continue;
}

/* Unlike eglTerminate, this also ends a context that is current. */
static void close_x_display(void *display)
{
    ut_gl_display_close(display);
    struct ut_gl_context *self = ut_gl_current;
    if (self && self->display == display) {
        finish_current(self);
        ut_gl_current = NULL;
        stop_using(self);
    }
    take_lock();
    ut_map_remove(&watched_displays, (uintptr_t)display);
    release_lock();
}

/* Another thread may still be using the display, so only EGL's idle contexts are borrowed. */
static void finish_at_exit(void)
{
    finish_thread(NULL);
    take_lock();
    for (struct ut_gl_context *context = contexts; context; context = context->next) {
        if (!context->users && context->system == &ut_gl_egl &&
            ut_gl_timer_has_unread(&context->timer))
            context->system->borrow(context->display, context->handle, drain, context);
        ut_gl_timer_drop_unread(&context->timer);
    }
    release_lock();
}

static void forget_parents_work(void)
{
    for (struct ut_gl_context *context = contexts; context; context = context->next)
        ut_gl_timer_forget(&context->timer);
    release_lock();
}

/* Beginning. */

/* Call with the lock held. */
static struct ut_gl_context *create(const struct ut_gl_window_system *system, void *display,
                                    void *handle, const struct ut_gl_context *shares_with)
{
    struct ut_gl_context *context = calloc(1, sizeof(*context));
    if (!context ||
        !(context->shared = shares_with ? shares_with->shared : ut_gl_shared_create())) {
        free(context);
        ut_interpose_out_of_memory();
        return NULL;
    }
    context->shared->references += shares_with != NULL;
    context->system = system;
    context->display = display;
    context->handle = handle;
    ut_gl_timer_init(&context->timer);
    ut_objects_init(&context->labels);
    context->next = contexts;
    contexts = context;
    return context;
}

void ut_gl_context_add(const struct ut_gl_window_system *system, void *display, void *handle,
                       void *shares_with)
{
    static struct ut_lifecycle_hooks hooks = {.component = UT_COMPONENT_INTERPOSER,
                                              .before_fork = take_lock,
                                              .after_fork_in_parent = release_lock,
                                              .after_fork_in_child = forget_parents_work,
                                              .begin_exit = finish_at_exit};
    if (!handle)
        return;
    UT_KEEP_ERRNO;
    ut_lifecycle_register(&hooks);
    /* An earlier context with this handle has ended unseen. */
    destroy_one(handle, NULL, false);
    take_lock();
    create(system, display, handle, find(shares_with));
    const bool watches = system->watch_display &&
                         !ut_map_get(&watched_displays, (uintptr_t)display) &&
                         ut_map_put(&watched_displays, (uintptr_t)display, display);
    release_lock();
    if (watches)
        system->watch_display(display, close_x_display);
}

static void start(struct ut_gl_context *self)
{
    static atomic_uint count;
    self->is_started = true;
    ut_gl_driver_init(&self->driver, self->system);
    utrace_gl_tracepoint_config_variable();
#define OFFER(name, description, bit) \
    ut_switch_offer(name, description, &utrace_gl_tracepoint, bit);
    UT_GL_SWITCHES(OFFER)
#undef OFFER

    char name[160];
    (void)snprintf(name, sizeof(name), "OpenGL%s context %u, %s", self->driver.is_es ? " ES" : "",
                   ++count, self->driver.renderer);
    /* `utrace top` may switch draws on later. */
    const bool draws =
        (utrace_gl_tracepoint & UTRACE_GL_TRACEPOINT_DRAW) || ut_settings()->recorder_until_ns;
    ut_gl_timer_start(&self->timer, &self->driver, name, draws ? QUERIES_WITH_DRAWS : QUERIES);
    ut_lifecycle_schedule_exit();
}

/* Switching. */

struct ut_gl_switch ut_gl_begin_switch(const struct ut_gl_window_system *system, void *handle,
                                       uintptr_t surface)
{
    struct ut_gl_switch change = {.from = ut_gl_current, .surface = surface};
    /* One window system neither releases nor replaces the other's context. */
    if (change.from && change.from->system != system)
        return (struct ut_gl_switch){.is_ignored = true};

    take_lock();
    change.to = handle ? find(handle) : NULL;
    if (!change.to && change.from && change.from->handle == handle)
        change.to = change.from;
    if (change.to)
        change.to->users++;
    const bool is_last_use = change.from && change.from->is_destroyed;
    release_lock();

    if (change.from && (change.to != change.from || surface != change.from->surface)) {
        ut_gl_submit(change.from);
        if (is_last_use)
            drain(change.from);
        else
            ut_gl_timer_collect(&change.from->timer);
    }
    /* The driver may call hooked commands while neither context is current. */
    ut_gl_current = NULL;
    return change;
}

void ut_gl_end_switch(const struct ut_gl_switch *change, bool succeeded)
{
    static _Thread_local bool finishes_thread;
    if (change->is_ignored)
        return;
    UT_KEEP_ERRNO;
    struct ut_gl_context *self = ut_gl_current = succeeded ? change->to : change->from;
    stop_using(succeeded ? change->from : change->to);
    if (!succeeded || !self)
        return;
    if (!self->is_started)
        start(self);
    if (!finishes_thread)
        finishes_thread = __cxa_thread_atexit_impl(finish_thread, NULL, (void *)&__dso_handle) == 0;
    self->last_surface = change->surface ? change->surface : self->last_surface;
    ut_gl_use_surface(self, change->surface);
}
