#include "capture/writer.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/keep_errno.h"
#include "capture/buffer.h"
#include "capture/event_record.h"
#include "capture/state.h"
#include "capture/thread_chunk.h"

enum {
    MAX_DROPS_INSIDE_EXPLICIT = 1024,
    MAX_PLACEHOLDERS = 512,
};

/* When a scope is dropped, so are those inside it, which would otherwise show up under the wrong
 * parent. This is how the thread knows that it is inside one. */
static U_TRACE_THREAD_LOCAL_ struct {
    struct ut_scope block; /* the outermost dropped block scope; its token is 0 for none */
    uint32_t explicit_scopes, v0_1_scopes;
    uint32_t inside_explicit; /* scopes dropped since `explicit_scopes` was last 0 */
} dropped;

static U_TRACE_THREAD_LOCAL_ uint32_t open_explicit_scopes;

static bool is_dropping(void)
{
    return dropped.block.token || dropped.explicit_scopes || dropped.v0_1_scopes;
}

static void end_write(void)
{
    ut_thread_chunk_end_write(is_dropping());
}

static void count_drop(void)
{
    UT_KEEP_ERRNO;
    ut_buffer_count_dropped(1);
}

/* A signal handler has interrupted a write. A larger buffer would not help, so there is no message.
 */
static void count_drop_in_handler(void)
{
    atomic_fetch_add_explicit(&ut_buffer()->header->dropped, 1, memory_order_relaxed);
}

/* True if the stack has unwound past the dropped block scope, as after longjmp(), or if the next
 * scope reuses its variable. */
static bool has_left_dropped_block(const struct ut_scope *next)
{
    const struct ut_scope *block = &dropped.block;
    if (block->variable <= UT_NEVER_SUSPENDS)
        return block->stack_pointer < next->stack_pointer;
    return block->variable <= next->stack_pointer || block->variable == next->variable;
}

static void note_dropped(struct ut_scope *scope)
{
    if (scope->kind == UT_SCOPE_EXPLICIT) {
        dropped.explicit_scopes++;
    } else if (scope->kind == UT_SCOPE_V0_1) {
        dropped.v0_1_scopes++;
        scope->token = UT_TOKEN_DROPPED;
    } else if (!dropped.block.token && ut_thread_chunk_is_on_own_stack(scope->stack_pointer) &&
               (scope->variable <= UT_NEVER_SUSPENDS ||
                scope->variable - scope->stack_pointer < UT_MAX_FRAME_SIZE)) {
        /* A fiber's or coroutine's scope is not noted, since it may end on another thread. */
        scope->token = ut_thread_chunk_stamp() | UT_TOKEN_DROPPED;
        dropped.block = *scope;
    }
}

static uint32_t prefix_size(const struct ut_scope *scope)
{
    return scope->kind == UT_SCOPE_V0_1 ? 0 : sizeof(struct ut_open_record);
}

static uint32_t end_size(const struct ut_scope *scope)
{
    return scope->kind == UT_SCOPE_V0_1 ? sizeof(uint64_t) : sizeof(struct ut_close_record);
}

/* Writes the struct ut_open_record that goes before `record`. Returns the token. */
static uint64_t put_prefix(const struct ut_scope *scope, struct ut_record *record, uint64_t stamp)
{
    struct u_trace_chunk *chunk = u_trace_scope_thread.chunk;
    return u_trace_put_open_(chunk, (uint32_t)((char *)record - (char *)chunk) - prefix_size(scope),
                             stamp, 0, scope->variable, scope->stack_pointer);
}

static void fill(struct ut_record *record, const struct ut_event *event, uint32_t site,
                 uint32_t size)
{
    record->subject = 0;
    record->size = size;
    ut_event_record_store(event, site, (char *)(record + 1));
}

/* Writes an event after a struct ut_open_record of this type. False where there is no room. */
static bool put_with_prefix(const struct ut_scope *scope, const struct ut_event *event,
                            enum ut_record_type type)
{
    const uint32_t size = (uint32_t)ut_event_record_size(event, 0);
    const uint32_t total = prefix_size(scope) + (uint32_t)sizeof(struct ut_record) + size;
    const uint32_t kept = type == UT_RECORD_ADD_ARGS ? 0 : end_size(scope);
    char *room = ut_thread_chunk_reserve(total + kept);
    if (!room)
        return false;
    struct ut_record *record = (struct ut_record *)(void *)(room + prefix_size(scope));
    const uint64_t ticks = ut_thread_chunk_stamp();
    fill(record, event, 0, size);
    record->stamp = ticks | UT_RECORD_EVENT;
    put_prefix(scope, record, ticks | type);
    ut_thread_chunk_publish(total, kept);
    return true;
}

/* The END of a dropped explicit scope may never come, and the thread would then drop everything for
 * ever. So after a while it opens a scope named "(dropped)" in the place of each, and goes on. */
static void replace_dropped_explicit_scopes(uintptr_t stack_pointer)
{
    const struct ut_scope scope = {.kind = UT_SCOPE_EXPLICIT, .stack_pointer = stack_pointer};
    const struct ut_event event = {.type = UT_EVENT_BEGIN,
                                   .track = &(struct ut_track){.kind = UT_TRACK_THREAD},
                                   .name.text = UT_TEXT("(dropped)")};
    while (dropped.explicit_scopes && put_with_prefix(&scope, &event, UT_RECORD_OPEN_EXPLICIT)) {
        dropped.explicit_scopes = UT_MIN(dropped.explicit_scopes - 1, MAX_PLACEHOLDERS);
        open_explicit_scopes++;
    }
}

struct ut_record *ut_writer_open_scope(struct ut_scope *scope, uint32_t size)
{
    if (!ut_thread_chunk_begin_write(scope->stack_pointer)) {
        count_drop_in_handler();
        return NULL;
    }
    if (UT_UNLIKELY(dropped.block.token) && has_left_dropped_block(scope))
        dropped.block.token = 0;
    dropped.inside_explicit = dropped.explicit_scopes ? dropped.inside_explicit + 1 : 0;
    if (UT_UNLIKELY(dropped.inside_explicit > MAX_DROPS_INSIDE_EXPLICIT))
        replace_dropped_explicit_scopes(scope->stack_pointer);
    size += prefix_size(scope) + (uint32_t)sizeof(struct ut_record) + end_size(scope);
    char *room = is_dropping() ? NULL : ut_thread_chunk_reserve(size);
    if (room)
        return (struct ut_record *)(void *)(room + prefix_size(scope));
    note_dropped(scope);
    end_write();
    count_drop();
    return NULL;
}

void ut_writer_commit_scope(struct ut_scope *scope, struct ut_record *record,
                            enum ut_record_type type)
{
    const uint64_t ticks = ut_thread_chunk_stamp();
    record->stamp = ticks | type;
    if (scope->kind == UT_SCOPE_BLOCK) {
        scope->token = put_prefix(scope, record, ticks | UT_RECORD_OPEN);
    } else if (scope->kind == UT_SCOPE_EXPLICIT) {
        put_prefix(scope, record, ticks | UT_RECORD_OPEN_EXPLICIT);
        open_explicit_scopes++;
    }
    ut_thread_chunk_publish(prefix_size(scope) + (uint32_t)sizeof(*record) + record->size,
                            end_size(scope));
    end_write();
    if (scope->kind == UT_SCOPE_V0_1) {
        const uint32_t state = u_trace_scope_thread.state;
        scope->token = state == UT_NO_STATE ? UT_TOKEN_V0_1_WRITTEN : state;
    }
}

void ut_writer_open_scope_as_event(struct ut_scope *scope, const struct ut_event *event)
{
    const uint32_t size = (uint32_t)ut_event_record_size(event, 0);
    struct ut_record *record = ut_writer_open_scope(scope, size);
    if (record) {
        fill(record, event, 0, size);
        ut_writer_commit_scope(scope, record, UT_RECORD_EVENT);
    }
}

void ut_writer_add_args(const struct ut_scope *caller, const struct ut_event *event)
{
    if (is_dropping() || !ut_thread_chunk_begin_write(caller->stack_pointer))
        return;
    const bool written = put_with_prefix(caller, event, UT_RECORD_ADD_ARGS);
    end_write();
    if (!written)
        count_drop();
}

/* Writes the first `size` bytes of `end`, and ends the write. */
static void put_end(struct ut_close_record end, uint32_t size)
{
    void *room = ut_thread_chunk_reserve_end(size);
    if (room) {
        memcpy(room, &end, size);
        ut_thread_chunk_publish(size, 0);
    }
    end_write();
    if (!room)
        count_drop();
}

/* A forked child has no buffer until its first event, but may close its parent's scopes before. */
static bool begin_writing_end(uintptr_t stack_pointer)
{
    return ut_buffer() && ut_thread_chunk_begin_write(stack_pointer);
}

void ut_writer_close_scope(uint64_t token, uintptr_t stack_pointer)
{
    if (token == dropped.block.token)
        dropped.block.token = 0;
    if (!(token & UT_TOKEN_WRITTEN) || !begin_writing_end(stack_pointer))
        return;
    /* A dropped block scope was inside this one, so it has ended or been skipped. */
    dropped.block.token = 0;
    put_end((struct ut_close_record){ut_thread_chunk_stamp() | UT_RECORD_CLOSE, token},
            sizeof(struct ut_close_record));
}

void ut_writer_close_explicit_scope(uintptr_t stack_pointer)
{
    if (!begin_writing_end(stack_pointer))
        return;
    if (dropped.explicit_scopes) {
        dropped.explicit_scopes--;
        end_write();
        return;
    }
    open_explicit_scopes -= open_explicit_scopes > 0;
    put_end((struct ut_close_record){ut_thread_chunk_stamp() | UT_RECORD_CLOSE_EXPLICIT,
                                     stack_pointer | (ut_state_gap_count() ? 0 : UT_EXPECTS_BEGIN)},
            sizeof(struct ut_close_record));
}

void ut_writer_close_v0_1_scope(bool was_dropped, uintptr_t stack_pointer)
{
    if (was_dropped)
        dropped.v0_1_scopes -= dropped.v0_1_scopes > 0;
    else if (begin_writing_end(stack_pointer))
        put_end((struct ut_close_record){.stamp = ut_thread_chunk_stamp() | UT_RECORD_END},
                sizeof(uint64_t));
}

bool ut_writer_has_explicit_scopes(void)
{
    return open_explicit_scopes || dropped.explicit_scopes;
}

void ut_writer_switch_fiber(uint64_t fiber, const char *name, uintptr_t stack_pointer)
{
    if (!ut_thread_chunk_begin_write(stack_pointer))
        return;
    /* The dropped scopes belong to the stack that the thread is leaving. */
    dropped.block.token = dropped.explicit_scopes = 0;
    const bool written = ut_thread_chunk_set_fiber(fiber, name);
    end_write();
    if (!written)
        count_drop();
}

static void publish(struct ut_record *record, enum ut_record_type type)
{
    record->stamp = ut_thread_chunk_stamp() | type;
    ut_thread_chunk_publish((uint32_t)sizeof(*record) + record->size, 0);
}

static bool put_in_parts(const struct ut_event *event, uint32_t site, uint32_t size)
{
    UT_KEEP_ERRNO;
    char *bytes = calloc(1, size);
    if (!bytes)
        return false;
    ut_event_record_store(event, site, bytes);

    uint32_t offset = 0;
    for (struct ut_record *record;
         offset < size && (record = ut_thread_chunk_reserve(sizeof(*record) + UT_MAX_RECORD));) {
        record->subject = offset;
        record->size = UT_MIN(size - offset, UT_MAX_RECORD);
        memcpy(record + 1, bytes + offset, record->size);
        offset += record->size;
        publish(record, offset < size ? UT_RECORD_EVENT_PART : UT_RECORD_EVENT);
    }
    free(bytes);
    return offset == size;
}

static bool put_locked(const struct ut_event *event, uint32_t site, uint32_t size)
{
    const uint32_t needed = (uint32_t)sizeof(struct ut_record) + size;
    if (event->track->kind == UT_TRACK_QUEUE && !ut_thread_chunk_has_room(needed)) {
        UT_KEEP_ERRNO;
        ut_buffer_wait_for_readers();
    }
    if (size > UT_MAX_RECORD)
        return put_in_parts(event, site, size);
    struct ut_record *record = ut_thread_chunk_reserve(needed);
    if (record) {
        fill(record, event, site, size);
        publish(record, UT_RECORD_EVENT);
    }
    return record != NULL;
}

uint32_t ut_writer_register_schema(const struct ut_schema *schema, const char *group)
{
    /* Acquire and release: whoever reads a record must find the site that another thread added.
     * Threads that race here each add a site, and either one will do. */
    uint32_t site = atomic_load_explicit(&schema->id, memory_order_acquire);
    if (UT_UNLIKELY(!site) && schema->text.size <= U_TRACE_MAX_NAME) {
        site = ut_buffer_add_site(group, schema->text);
        atomic_store_explicit(&((struct ut_schema *)schema)->id, site, memory_order_release);
    }
    return site;
}

/* A slice on a named track counts as one event, also where both its begin and its end are dropped.
 * This counts, by a hash of their track, the dropped begins whose ends are still to come. Returns
 * whether `event` is such an end. */
static bool ends_dropped_slice(const struct ut_event *event, bool written)
{
    static atomic_uint open_slices[1024];
    atomic_uint *count = &open_slices[ut_hash_number(event->track->uuid) % UT_COUNT(open_slices)];
    if (event->type == UT_EVENT_BEGIN) {
        if (!written)
            atomic_fetch_add(count, 1);
        return false;
    }
    unsigned open = atomic_load_explicit(count, memory_order_relaxed);
    while (open && !atomic_compare_exchange_weak(count, &open, open - 1))
        continue;
    return open > 0;
}

bool ut_writer_put_event(const struct ut_event *event)
{
    const bool has_schema =
        (event->type == UT_EVENT_RANGE || event->type == UT_EVENT_INSTANT) && event->schema;
    const uint32_t site = has_schema ? ut_writer_register_schema(event->schema, "") : 0;
    const size_t size = ut_event_record_size(event, site);
    if (!ut_thread_chunk_begin_write((uintptr_t)__builtin_dwarf_cfa())) {
        count_drop_in_handler();
        return false;
    }
    const bool written = size <= UT_MAX_EVENT_SIZE && put_locked(event, site, (uint32_t)size);
    end_write();

    if (event->track->kind == UT_TRACK_NAMED && ends_dropped_slice(event, written))
        return written;
    if (!written && event->type == UT_EVENT_LOSS)
        ut_buffer_count_dropped(event->count);
    else if (!written && event->type != UT_EVENT_TRACK_END && event->type != UT_EVENT_TRACK_RENAMED)
        count_drop();
    return written;
}

void ut_writer_after_fork(void)
{
    ut_thread_chunk_after_fork();
    memset(&dropped, 0, sizeof(dropped));
    open_explicit_scopes = 0;
}
