#include "capture/writer.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/keep_errno.h"
#include "capture/buffer.h"
#include "capture/event_record.h"
#include "capture/state.h"
#include "capture/ticks.h"

enum {
    END_SIZE = 8,
    WRITER_SIZE = sizeof(struct ut_record) + sizeof(struct ut_writer_record),
    FRESH_ROOM = UT_CHUNK_SIZE - sizeof(struct ut_chunk) - WRITER_SIZE,
};

static U_TRACE_THREAD_LOCAL_ struct {
    struct ut_writer_record identity; /* its id is 0 before the first event */
    uint32_t dropped_depth;
} self;

static atomic_bool inline_allowed, hooked;
static pthread_key_t exit_key;

static struct ut_chunk *own_chunk(void)
{
    return (struct ut_chunk *)u_trace_this_thread.chunk;
}

static uint64_t stamp_now(void)
{
    return ut_counter_stamp((enum ut_counter)ut_buffer()->header->counter);
}

static struct ut_record *next_record(void)
{
    return (struct ut_record *)(void *)((char *)own_chunk() + u_trace_this_thread.chunk->used);
}

static void publish(uint32_t size)
{
    struct u_trace_chunk *chunk = u_trace_this_thread.chunk;
    __atomic_store_n(&chunk->used, chunk->used + size, __ATOMIC_RELEASE);
}

static void commit(struct ut_record *record, enum ut_record_type type)
{
    record->stamp = stamp_now() | type;
    publish((uint32_t)sizeof(*record) + record->size);
}

/* Room for the ends of all open scopes is kept at all times, so that no scope is ever cut in half.
 */
static bool has_room(uint32_t size)
{
    const struct u_trace_thread *thread = &u_trace_this_thread;
    return thread->chunk && thread->chunk->used + size + END_SIZE * thread->depth <= UT_CHUNK_SIZE;
}

static void put_identity(enum ut_record_type type)
{
    struct ut_record *record = next_record();
    record->size = sizeof(self.identity);
    memcpy(record + 1, &self.identity, sizeof(self.identity));
    commit(record, type);
}

static bool switch_chunk(void)
{
    struct ut_chunk *fresh = ut_buffer_open_chunk(&self.identity);
    if (!fresh)
        return false;
    if (own_chunk())
        ut_buffer_close_chunk(own_chunk());
    u_trace_this_thread.chunk = &fresh->inline_part;
    return true;
}

static void reset_thread(void)
{
    u_trace_this_thread = (struct u_trace_thread){.state = UT_NO_STATE};
    memset(&self, 0, sizeof(self));
}

static void on_thread_exit(void *unused)
{
    (void)unused;
    if (own_chunk()) {
        while (u_trace_this_thread.depth)
            ut_writer_end_scope();
        prctl(PR_GET_NAME, self.identity.name);
        if (has_room(WRITER_SIZE) || switch_chunk())
            put_identity(UT_RECORD_WRITER_EXIT);
        ut_buffer_put_spare_chunk(own_chunk());
        ut_buffer_wake_drain(UT_DRAIN_IDLE);
    }
    reset_thread();
}

static void hook_thread_exit(void)
{
    hooked = pthread_key_create(&exit_key, on_thread_exit) == 0;
}

static void introduce_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static atomic_uint writers;
    self.identity.id = atomic_fetch_add(&writers, 1) + 1;
    self.identity.tid = gettid();
    prctl(PR_GET_NAME, self.identity.name);

    u_trace_this_thread.chunk = (struct u_trace_chunk *)ut_buffer_take_spare_chunk();
    if (has_room(WRITER_SIZE)) {
        put_identity(UT_RECORD_WRITER);
    } else if (own_chunk()) {
        ut_buffer_close_chunk(own_chunk());
        u_trace_this_thread.chunk = NULL;
    }

    pthread_once(&once, hook_thread_exit);
    if (hooked)
        pthread_setspecific(exit_key, &self);
}

/* Brings the thread up to date with the state, and finds it `size` bytes. */
static bool make_room(uint32_t size)
{
    struct u_trace_thread *thread = &u_trace_this_thread;
    uint32_t state = ut_state();
    if (UT_LIKELY(thread->state == state && has_room(size)))
        return true;

    UT_KEEP_ERRNO;
    thread->state = UT_NO_STATE;
    if (!self.identity.id)
        introduce_thread();
    bool ready = has_room(size) && ut_buffer_is_current(own_chunk());
    if (!ready && size + END_SIZE * thread->depth <= FRESH_ROOM)
        ready = switch_chunk();
    if (ready && state >= UT_FIRST_STATE && !self.dropped_depth && inline_allowed)
        thread->state = state;
    ut_buffer_wake_drain(UT_DRAIN_IDLE);
    return ready;
}

static void count_drop(void)
{
    UT_KEEP_ERRNO;
    ut_buffer_count_dropped(1);
}

void ut_writer_allow_inline(bool allowed)
{
    inline_allowed = allowed;
}

struct ut_record *ut_writer_open_scope(uint32_t size)
{
    /* A child of a dropped scope would show up under the wrong parent. */
    if (!self.dropped_depth && make_room((uint32_t)sizeof(struct ut_record) + size + END_SIZE))
        return next_record();
    self.dropped_depth++;
    count_drop();
    return NULL;
}

void ut_writer_commit_scope(struct ut_record *record, enum ut_record_type type)
{
    u_trace_this_thread.depth++;
    commit(record, type);
}

void ut_writer_end_scope(void)
{
    if (!u_trace_this_thread.depth)
        return;
    uint64_t stamp = stamp_now();
    make_room(0); /* where this fails, the old chunk still has the room that was kept */
    u_trace_this_thread.depth--;
    next_record()->stamp = stamp | UT_RECORD_END;
    publish(END_SIZE);
}

void ut_writer_end_dropped(void)
{
    if (self.dropped_depth)
        self.dropped_depth--;
}

static bool put_in_parts(const struct ut_event *event, uint32_t site, uint32_t size)
{
    UT_KEEP_ERRNO;
    char *bytes = calloc(1, size);
    if (!bytes)
        return false;
    ut_event_record_store(event, site, bytes);

    uint32_t offset = 0;
    while (offset < size && make_room(sizeof(struct ut_record) + UT_MAX_RECORD)) {
        struct ut_record *record = next_record();
        record->subject = offset;
        record->size = UT_MIN(size - offset, UT_MAX_RECORD);
        memcpy(record + 1, bytes + offset, record->size);
        offset += record->size;
        commit(record, offset < size ? UT_RECORD_EVENT_PART : UT_RECORD_EVENT);
    }
    free(bytes);
    return offset == size;
}

static void fill(struct ut_record *record, const struct ut_event *event, uint32_t site,
                 uint32_t size)
{
    record->subject = 0;
    record->size = size;
    ut_event_record_store(event, site, (char *)(record + 1));
}

static bool put_standalone(const struct ut_event *event, uint32_t site, uint32_t size)
{
    uint32_t needed = (uint32_t)sizeof(struct ut_record) + size;
    if (event->track->kind == UT_TRACK_QUEUE && !has_room(needed)) {
        UT_KEEP_ERRNO;
        ut_buffer_wait_for_readers();
    }
    if (size > UT_MAX_RECORD)
        return put_in_parts(event, site, size);
    if (!make_room(needed))
        return false;
    fill(next_record(), event, site, size);
    commit(next_record(), UT_RECORD_EVENT);
    return true;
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

bool ut_writer_is_in_scope(void)
{
    return u_trace_this_thread.depth && !self.dropped_depth;
}

bool ut_writer_put_event(const struct ut_event *event)
{
    bool has_schema =
        (event->type == UT_EVENT_RANGE || event->type == UT_EVENT_INSTANT) && event->schema;
    uint32_t site = has_schema ? ut_writer_register_schema(event->schema, "") : 0;
    size_t size = ut_event_record_size(event, site);
    if (event->type == UT_EVENT_BEGIN && event->track->kind == UT_TRACK_THREAD) {
        struct ut_record *record = ut_writer_open_scope((uint32_t)size);
        if (record) {
            fill(record, event, site, (uint32_t)size);
            ut_writer_commit_scope(record, UT_RECORD_EVENT);
        }
        return record != NULL;
    }

    if (size <= UT_MAX_EVENT_SIZE && put_standalone(event, site, (uint32_t)size))
        return true;
    if (event->type == UT_EVENT_LOSS)
        ut_buffer_count_dropped(event->count);
    else if (event->type != UT_EVENT_TRACK_END && event->type != UT_EVENT_TRACK_RENAMED)
        count_drop();
    return false;
}

void ut_writer_after_fork(void)
{
    reset_thread();
}

void ut_writer_unhook(void)
{
    if (atomic_exchange(&hooked, false))
        pthread_key_delete(exit_key);
}
