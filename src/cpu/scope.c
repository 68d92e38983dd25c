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

/* How many of the thread's open explicit scopes have each bit in their token. */
static U_TRACE_THREAD_LOCAL_ struct {
    uint32_t written, dropped, gpuvis;
} explicit_scopes;

bool u_trace_cpu_start(void)
{
    ut_session_start();
    return ut_state() >= UT_FIRST_STATE;
}

uint32_t ut_scope_token(bool written)
{
    if (!written)
        return UT_TOKEN_DROPPED;
    return u_trace_this_thread.state == UT_NO_STATE ? UT_TOKEN_WRITTEN : u_trace_this_thread.state;
}

static uint32_t open_as_bits(struct ut_event *event)
{
    uint32_t token = 0;
    if (ut_gpuvis_takes_scopes()) {
        ut_gpuvis_begin(event->group, event->name.text);
        token = UT_TOKEN_GPUVIS;
    }
    if (ut_session_takes_cpu()) {
        event->type = UT_EVENT_BEGIN;
        event->track = &ut_own_thread;
        token |= ut_writer_put_event(event) ? UT_TOKEN_WRITTEN : UT_TOKEN_DROPPED;
    }
    return token;
}

uint32_t ut_scope_open(struct ut_event *event)
{
    uint32_t token = open_as_bits(event);
    return token == UT_TOKEN_WRITTEN ? ut_scope_token(true) : token;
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

static uint32_t open_at_site(uint32_t id)
{
    struct ut_record *record = ut_writer_open_scope(0);
    if (record) {
        *record = (struct ut_record){.subject = id};
        ut_writer_commit_scope(record, UT_RECORD_BEGIN);
    }
    return ut_scope_token(record != NULL);
}

uint32_t u_trace_scope_begin_slow(struct u_trace_site *site, const char *group, const char *name)
{
    bool by_site = site && ut_session_takes_cpu() && !ut_gpuvis_takes_scopes();
    uint32_t id = by_site ? __atomic_load_n(&site->id, __ATOMIC_ACQUIRE) : 0;
    if (id)
        return open_at_site(id);

    char copy[U_TRACE_MAX_NAME];
    struct ut_text text = ut_plain_name(name, copy);
    /* Threads that race here each add a site, and either one will do. */
    if (by_site && (id = ut_buffer_add_site(group, text))) {
        __atomic_store_n(&site->id, id, __ATOMIC_RELEASE);
        return open_at_site(id);
    }
    return ut_scope_open(&(struct ut_event){.name.text = text, .group = group});
}

uint32_t u_trace_scope_begin_linked(const char *group, const char *name, struct u_trace_flow *flow,
                                    uint64_t submission_id)
{
    if (flow && !flow->id)
        *flow = (struct u_trace_flow){u_trace_next_id(), (int64_t)ut_clock_ns(CLOCK_MONOTONIC)};
    return ut_scope_open(
        &(struct ut_event){.name.text = ut_name_text(name),
                           .group = group,
                           .flow_id = flow ? flow->id : 0,
                           .role = submission_id ? U_TRACE_ROLE_SUBMIT : U_TRACE_ROLE_NONE,
                           .submission_id = submission_id});
}

void u_trace_scope_end_slow(uint32_t token)
{
    if (token >= UT_FIRST_STATE)
        token = UT_TOKEN_WRITTEN;
    if (token & UT_TOKEN_WRITTEN)
        ut_writer_end_scope();
    if (token & UT_TOKEN_DROPPED)
        ut_writer_end_dropped();
    if (token & UT_TOKEN_GPUVIS)
        ut_gpuvis_end();
}

void u_trace_begin_in(const char *group, const char *name)
{
    u_trace_begin_flow_in(group, name, 0);
}

void u_trace_begin_flow_in(const char *group, const char *name, uint64_t flow_id)
{
    if (!u_trace_cpu_enabled())
        return;
    uint32_t token = open_as_bits(
        &(struct ut_event){.name.text = ut_name_text(name), .group = group, .flow_id = flow_id});
    explicit_scopes.written += (token & UT_TOKEN_WRITTEN) != 0;
    explicit_scopes.dropped += (token & UT_TOKEN_DROPPED) != 0;
    explicit_scopes.gpuvis += (token & UT_TOKEN_GPUVIS) != 0;
}

static uint32_t take(uint32_t *count, uint32_t bit)
{
    if (!*count)
        return 0;
    --*count;
    return bit;
}

/* Counts can stand in for a stack: scopes begun while off are the outermost, and dropped ones the
 * innermost. */
void u_trace_end(void)
{
    uint32_t token = take(&explicit_scopes.dropped, UT_TOKEN_DROPPED);
    if (!token)
        token = take(&explicit_scopes.written, UT_TOKEN_WRITTEN);
    token |= take(&explicit_scopes.gpuvis, UT_TOKEN_GPUVIS);
    if (token)
        u_trace_scope_end_slow(token);
}
