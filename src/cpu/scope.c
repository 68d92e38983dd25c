/* The scopes that leave the inline path, other than those with a format. */
#include "cpu/scope.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/keep_errno.h"
#include "capture/buffer.h"
#include "capture/event_record.h"
#include "capture/session.h"
#include "capture/state.h"
#include "capture/writer.h"
#include "sinks/gpuvis.h"

const struct ut_track ut_own_thread = {.kind = UT_TRACK_THREAD};

/* How many of the thread's open explicit scopes have a gpuvis marker. */
static U_TRACE_THREAD_LOCAL_ uint32_t explicit_markers;

bool u_trace_cpu_start(void)
{
    ut_session_start();
    return ut_state() >= UT_FIRST_STATE;
}

bool ut_scope_can_use_site(void)
{
    /* The inline path has started it, unless its state is that of an older copy of the library. */
    ut_session_start();
    return ut_session_takes_cpu() && !ut_gpuvis_takes_scopes();
}

static void begin_marker(struct ut_scope *scope, const struct ut_event *event)
{
    if (scope->kind == UT_SCOPE_BLOCK) {
        if (!scope->token)
            scope->token = u_trace_next_id() << UT_TOKEN_FLAG_BITS;
        ut_gpuvis_begin_with_id(event->group, event->name.text, scope->token >> UT_TOKEN_FLAG_BITS);
    } else {
        ut_gpuvis_begin(event->group, event->name.text);
        explicit_markers += scope->kind == UT_SCOPE_EXPLICIT;
    }
    scope->token |= UT_TOKEN_GPUVIS;
}

uint64_t ut_scope_open(struct ut_scope *scope, struct ut_event *event)
{
    ut_session_start();
    if (ut_session_takes_cpu()) {
        event->type = UT_EVENT_BEGIN;
        event->track = &ut_own_thread;
        ut_writer_open_scope_as_event(scope, event);
    }
    if (ut_gpuvis_takes_scopes())
        begin_marker(scope, event);
    return scope->token;
}

struct ut_text ut_formatted_name(const char *format, va_list *args, char room[U_TRACE_MAX_NAME + 1])
{
    UT_KEEP_ERRNO;
    int length = format ? vsnprintf(room, U_TRACE_MAX_NAME + 1, format, *args) : -1;
    return length < 0 ? ut_name_text(format)
                      : (struct ut_text){room, UT_MIN((size_t)length, U_TRACE_MAX_NAME)};
}

struct ut_text ut_plain_name(const char *format, char room[U_TRACE_MAX_NAME])
{
    struct ut_text name = ut_name_text(format);
    if (!memchr(name.data, '%', name.size))
        return name;
    size_t size = 0;
    for (size_t i = 0; i < name.size; i++) {
        room[size++] = name.data[i];
        i += name.data[i] == '%' && i + 1 < name.size && name.data[i + 1] == '%';
    }
    return (struct ut_text){room, size};
}

static uint64_t open_at_site(struct ut_scope *scope, uint32_t id)
{
    struct ut_record *record = ut_writer_open_scope(scope, 0);
    if (record) {
        *record = (struct ut_record){.subject = id};
        ut_writer_commit_scope(scope, record, UT_RECORD_BEGIN);
    }
    return scope->token;
}

/* A function of its own, so that only the first use of a site needs this much stack. */
static __attribute__((noinline)) uint64_t
open_by_name(struct ut_scope *scope, struct u_trace_site *site, const char *group, const char *name)
{
    char copy[U_TRACE_MAX_NAME];
    struct ut_text text = ut_plain_name(name, copy);
    /* Threads that race here each add a site, and either one will do. */
    uint32_t id = site ? ut_buffer_add_site(group, text) : 0;
    if (!id)
        return ut_scope_open(scope, &(struct ut_event){.name.text = text, .group = group});
    __atomic_store_n(&site->id, id, __ATOMIC_RELEASE);
    return open_at_site(scope, id);
}

static uint64_t open_plain(struct ut_scope *scope, struct u_trace_site *site, const char *group,
                           const char *name)
{
    if (!ut_scope_can_use_site())
        site = NULL;
    uint32_t id = site ? __atomic_load_n(&site->id, __ATOMIC_ACQUIRE) : 0;
    return id ? open_at_site(scope, id) : open_by_name(scope, site, group, name);
}

static uint64_t open_linked(struct ut_scope *scope, const char *group, const char *name,
                            struct u_trace_flow *flow, uint64_t submission_id)
{
    if (flow && !flow->id)
        *flow = (struct u_trace_flow){u_trace_next_id(), (int64_t)ut_clock_ns(CLOCK_MONOTONIC)};
    return ut_scope_open(
        scope, &(struct ut_event){.name.text = ut_name_text(name),
                                  .group = group,
                                  .flow_id = flow ? flow->id : 0,
                                  .role = submission_id ? U_TRACE_ROLE_SUBMIT : U_TRACE_ROLE_NONE,
                                  .submission_id = submission_id});
}

uint64_t u_trace_scope_open_slow(uintptr_t variable, struct u_trace_site *site, const char *group,
                                 const char *name)
{
    return open_plain(&UT_BLOCK_SCOPE(variable), site, group, name);
}

uint64_t u_trace_scope_open_linked(uintptr_t variable, const char *group, const char *name,
                                   struct u_trace_flow *flow, uint64_t submission_id)
{
    return open_linked(&UT_BLOCK_SCOPE(variable), group, name, flow, submission_id);
}

void u_trace_scope_close_slow(uint64_t token)
{
    ut_writer_close_scope(token & ~(uint64_t)UT_TOKEN_GPUVIS, UT_CALLERS_STACK());
    if (token & UT_TOKEN_GPUVIS)
        ut_gpuvis_end_with_id(token >> UT_TOKEN_FLAG_BITS);
}

void u_trace_begin_in(const char *group, const char *name)
{
    if (u_trace_cpu_enabled())
        ut_scope_open(&UT_EXPLICIT_SCOPE(),
                      &(struct ut_event){.name.text = ut_name_text(name), .group = group});
}

void u_trace_begin_flow_in(const char *group, const char *name, uint64_t flow_id)
{
    if (u_trace_cpu_enabled())
        ut_scope_open(&UT_EXPLICIT_SCOPE(), &(struct ut_event){.name.text = ut_name_text(name),
                                                               .group = group,
                                                               .flow_id = flow_id});
}

void ut_scope_close_explicit(uintptr_t stack_pointer)
{
    if (ut_session_takes_cpu() || ut_writer_has_explicit_scopes())
        ut_writer_close_explicit_scope(stack_pointer);
    if (explicit_markers) {
        explicit_markers--;
        ut_gpuvis_end();
    }
}

void u_trace_end(void)
{
    ut_scope_close_explicit(UT_CALLERS_STACK());
}

void u_trace_fiber_enter(const void *fiber, const char *name)
{
    if (u_trace_cpu_enabled() && ut_session_takes_cpu())
        ut_writer_switch_fiber((uintptr_t)fiber, name ? name : "", UT_CALLERS_STACK());
}

void u_trace_fiber_leave(void)
{
    if (ut_session_takes_cpu())
        ut_writer_switch_fiber(0, "", UT_CALLERS_STACK());
}

/* The rest serves programs that were compiled with the headers of release 0.1. */

uint32_t u_trace_scope_begin_slow(struct u_trace_site *site, const char *group, const char *name)
{
    return (uint32_t)open_plain(&UT_V0_1_SCOPE(), site, group, name);
}

uint32_t u_trace_scope_begin_linked(const char *group, const char *name, struct u_trace_flow *flow,
                                    uint64_t submission_id)
{
    return (uint32_t)open_linked(&UT_V0_1_SCOPE(), group, name, flow, submission_id);
}

void u_trace_scope_end_slow(uint32_t token)
{
    const bool is_state = token >= UT_FIRST_STATE;
    if (is_state || (token & (UT_TOKEN_V0_1_WRITTEN | UT_TOKEN_DROPPED)))
        ut_writer_close_v0_1_scope(!is_state && (token & UT_TOKEN_DROPPED), UT_CALLERS_STACK());
    if (!is_state && (token & UT_TOKEN_GPUVIS))
        ut_gpuvis_end();
}
