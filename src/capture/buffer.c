#include "capture/buffer.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/thread.h"
#include "capture/ticks.h"

enum {
    MAX_SPARE_CHUNKS = 4,
    CHUNKS_IN_SMALL_PAGES = 32,
    DROPS_PER_RECORDER_CHECK = 4096,
    WAIT_STEPS = 200
};

atomic_uint ut_buffer_drain_state;

static struct ut_region region;
static atomic_bool exists;
static atomic_uint readers;
static pid_t recorder;
static struct ut_chunk *_Atomic spare_chunks[MAX_SPARE_CHUNKS];

/* These save repeating a search for a free chunk, or a wait for one, that cannot succeed because no
 * chunk has been freed since it last failed. Each holds the header's `chunks_freed` at that failure
 * plus one, or 0. */
static atomic_uint search_failed_at, wait_failed_at;

/* The kernel's random bytes are the same for the whole process and new after exec. They also seed
 * the stack protector, so only a fraction of their hash leaves the process. */
static uint32_t image_number(void)
{
    const void *random = (const void *)getauxval(AT_RANDOM); // NOLINT(performance-no-int-to-ptr)
    return random ? (uint32_t)ut_hash_bytes(random, 16, 0) : 0;
}

static void inherit_sites(const struct ut_region *created, const struct ut_region *inherited)
{
    uint32_t used = atomic_load(&inherited->header->sites_used);
    used = UT_MIN(used, UT_MIN(created->sites_size, inherited->sites_size));
    memcpy(created->sites, inherited->sites, used);
    atomic_store(&created->header->sites_used, used);
    munmap(inherited->header, inherited->size);
}

int ut_buffer_create(int fd, size_t size)
{
    int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
    if (memory == MAP_FAILED)
        return -errno;
    struct ut_region created = ut_region_at(memory, size);
    madvise(memory, size, MADV_DONTDUMP);
    /* With huge pages, one page fault serves 64 chunks. A process that traces little uses only the
     * first chunks, and must not pay for a huge page. */
    const char *large =
        (char *)ut_region_chunk(&created, UT_MIN(created.chunk_count, CHUNKS_IN_SMALL_PAGES));
    const size_t small_size = (size_t)(large - (char *)memory);
    madvise(memory, small_size, MADV_NOHUGEPAGE);
    madvise((char *)memory + small_size, size - small_size, MADV_HUGEPAGE);

    struct ut_region_header *header = created.header;
    header->magic = UT_REGION_MAGIC;
    header->counter = ut_ticks_detect();
    header->pid = getpid();
    header->image = image_number();
    header->copy = (uint32_t)ut_hash_number((uintptr_t)memory ^ ut_boot_ns());
    snprintf(header->process_name, sizeof(header->process_name), "%s",
             program_invocation_short_name);
    if (region.header)
        inherit_sites(&created, &region);
    region = created;
    atomic_store_explicit(&exists, true, memory_order_release);
    return 0;
}

const struct ut_region *ut_buffer(void)
{
    return atomic_load_explicit(&exists, memory_order_acquire) ? &region : NULL;
}

void ut_buffer_after_fork(void)
{
    exists = false;
    readers = search_failed_at = wait_failed_at = ut_buffer_drain_state = 0;
    for (size_t i = 0; i < MAX_SPARE_CHUNKS; i++)
        spare_chunks[i] = NULL;
}

void ut_buffer_add_local_reader(void)
{
    atomic_fetch_or(&readers, UT_READER_LOCAL);
}

void ut_buffer_add_recorder(pid_t pid)
{
    recorder = pid;
    atomic_fetch_or(&readers, UT_READER_RECORDER);
}

bool ut_buffer_is_current(const struct ut_chunk *chunk)
{
    return chunk->readers == atomic_load(&readers);
}

void ut_buffer_wake_drain(enum ut_drain_state at_least)
{
    if (atomic_load(&ut_buffer_drain_state) >= at_least &&
        atomic_exchange(&ut_buffer_drain_state, UT_DRAIN_RUNNING) != UT_DRAIN_RUNNING)
        ut_futex_wake(&ut_buffer_drain_state);
}

/* The lowest free chunk is the one most likely to be faulted in, and in a cache. */
static uint32_t find_free(uint32_t from, uint32_t limit)
{
    while (from < limit && atomic_load_explicit(&region.states[from], memory_order_relaxed))
        from++;
    return from;
}

static uint32_t claim_free_chunk(void)
{
    unsigned chunks_freed = atomic_load(&region.header->chunks_freed);
    if (atomic_load(&search_failed_at) == chunks_freed + 1)
        return region.chunk_count;
    for (uint32_t index = 0; (index = find_free(index, region.chunk_count)) < region.chunk_count;) {
        unsigned char free_state = 0;
        if (atomic_compare_exchange_strong(&region.states[index], &free_state, UT_CHUNK_OPEN))
            return index;
    }
    atomic_store(&search_failed_at, chunks_freed + 1);
    return region.chunk_count;
}

static void note_chunk_used(uint32_t index)
{
    atomic_uint *touched = &region.header->chunks_touched;
    for (unsigned known = atomic_load(touched); known <= index;) {
        if (atomic_compare_exchange_weak(touched, &known, index + 1))
            break;
    }
}

struct ut_chunk *ut_buffer_open_chunk(const struct ut_thread_record *writer)
{
    uint32_t index = claim_free_chunk();
    if (index == region.chunk_count)
        return NULL;
    note_chunk_used(index);

    struct ut_chunk *chunk = ut_region_chunk(&region, index);
    struct ut_record *first = (struct ut_record *)(chunk + 1);
    *first = (struct ut_record){.stamp = UT_RECORD_THREAD, .size = sizeof(*writer)};
    memcpy(first + 1, writer, sizeof(*writer));
    chunk->inline_part.used = sizeof(*chunk) + sizeof(*first) + sizeof(*writer);
    chunk->readers = atomic_load(&readers);
    chunk->sequence = atomic_fetch_add(&region.header->next_sequence, 1);
    /* This store publishes the chunk: a reader that sees its bit also sees all of the above. */
    atomic_store(&region.states[index], (unsigned char)(UT_CHUNK_OPEN | chunk->readers));

    /* The lowest free chunk is taken, so here an eighth of the buffer is in use. */
    if (index >= region.chunk_count / 8)
        ut_buffer_wake_drain(UT_DRAIN_POLLING);
    return chunk;
}

void ut_buffer_close_chunk(struct ut_chunk *chunk)
{
    ut_region_release(&region, (uint32_t)(((char *)chunk - region.chunks) / UT_CHUNK_SIZE),
                      UT_CHUNK_OPEN);
}

void ut_buffer_put_spare_chunk(struct ut_chunk *chunk)
{
    for (size_t i = 0; i < MAX_SPARE_CHUNKS; i++) {
        struct ut_chunk *none = NULL;
        if (atomic_compare_exchange_strong(&spare_chunks[i], &none, chunk))
            return;
    }
    ut_buffer_close_chunk(chunk);
}

struct ut_chunk *ut_buffer_take_spare_chunk(void)
{
    struct ut_chunk *chunk = NULL;
    for (size_t i = 0; i < MAX_SPARE_CHUNKS && !chunk; i++)
        chunk = atomic_exchange(&spare_chunks[i], NULL);
    return chunk;
}

void ut_buffer_wait_for_readers(void)
{
    uint32_t half = region.chunk_count / 2;
    unsigned chunks_freed = atomic_load(&region.header->chunks_freed);
    /* The readers have freed nothing since the last wait timed out, so they are stuck. */
    if (atomic_load(&wait_failed_at) == chunks_freed + 1)
        return;
    for (int step = 0; step < WAIT_STEPS; step++) {
        if (find_free(0, half) < half || atomic_load(&region.header->chunks_freed) != chunks_freed)
            return;
        ut_buffer_wake_drain(UT_DRAIN_POLLING);
        nanosleep(&(struct timespec){.tv_nsec = UT_NS_PER_MS}, NULL);
    }
    atomic_store(&wait_failed_at, chunks_freed + 1);
}

uint32_t ut_buffer_reserve_site(uint32_t size)
{
    unsigned offset = atomic_load(&region.header->sites_used);
    do {
        if (size > region.sites_size - offset)
            return 0;
    } while (!atomic_compare_exchange_weak(&region.header->sites_used, &offset, offset + size));
    return offset / UT_SITE_ALIGN + 1;
}

uint32_t ut_buffer_add_site(const char *group, struct ut_text name)
{
    size_t group_size = strnlen(group, U_TRACE_MAX_NAME);
    uint32_t id =
        ut_buffer_reserve_site((uint32_t)UT_ALIGN(group_size + 1 + name.size + 1, UT_SITE_ALIGN));
    if (!id)
        return 0;
    /* The memory is still zero, so both strings are terminated. */
    char *site = region.sites + (size_t)(id - 1) * UT_SITE_ALIGN;
    memcpy(site, group, group_size);
    memcpy(site + group_size + 1, name.data, name.size);
    return id;
}

/* If the recorder has died, frees the chunks that wait for it. They would otherwise stay in use for
 * ever, and leave no room for the sinks in this process. */
static bool remove_dead_recorder(void)
{
    if (!(atomic_load(&readers) & UT_READER_RECORDER) || recorder <= 0 || kill(recorder, 0) == 0 ||
        errno != ESRCH)
        return false;
    atomic_fetch_and(&readers, ~(unsigned)UT_READER_RECORDER);
    for (uint32_t index = 0; index < region.chunk_count; index++)
        ut_region_release(&region, index, UT_READER_RECORDER);
    UT_LOG_ONCE("the recorder has gone; the program runs on without it");
    return true;
}

void ut_buffer_count_dropped(uint64_t count)
{
    static atomic_uint calls;
    atomic_fetch_add_explicit(&region.header->dropped, count, memory_order_relaxed);
    ut_buffer_wake_drain(UT_DRAIN_POLLING);
    /* On the first drop and now and then after it, check whether the recorder has died. */
    const unsigned earlier = atomic_fetch_add_explicit(&calls, 1, memory_order_relaxed);
    if (earlier % DROPS_PER_RECORDER_CHECK != 0 || remove_dead_recorder() || !atomic_load(&readers))
        return;
    UT_LOG_ONCE("events are being dropped because the buffer is full, and the trace counts them; "
                "raise UTRACE_BUFFER_MB (now %zu)",
                region.size >> 20);
}
