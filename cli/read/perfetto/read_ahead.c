#include "read/perfetto/read_ahead.h"

#include <sched.h>

#include "read/bounds.h"
#include "read/perfetto/compressed.h"

/* Handing over less than this takes longer than unpacking it. */
#define MIN_PACKED_SIZE (UT_MIB / 512)

/* The default of 8 MiB would count against a limit on the process's memory. */
#define STACK_SIZE (UT_MIB / 2)

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue; /* a signal interrupted it */
}

/* Ends when it is started with no data. */
static void *unpack_on_request(void *context)
{
    struct ut_read_ahead *ahead = context;
    for (wait_for(&ahead->started); ahead->packed.size; wait_for(&ahead->started)) {
        ut_bytes_clear(&ahead->unpacked);
        ahead->is_whole = ut_unpack_usual_block(ut_bytes_text(&ahead->packed), &ahead->unpacked);
        sem_post(&ahead->finished);
    }
    return NULL;
}

static bool start_thread(struct ut_read_ahead *ahead)
{
    cpu_set_t cpus;
    const bool has_one_cpu =
        sched_getaffinity(0, sizeof(cpus), &cpus) == 0 && CPU_COUNT(&cpus) == 1;
    sem_init(&ahead->started, 0, 0);
    sem_init(&ahead->finished, 0, 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    ahead->has_thread =
        !has_one_cpu && pthread_create(&ahead->thread, &attributes, unpack_on_request, ahead) == 0;
    pthread_attr_destroy(&attributes);
    ahead->lacks_thread = !ahead->has_thread;
    return ahead->has_thread;
}

static void finish(struct ut_read_ahead *ahead)
{
    if (ahead->is_busy)
        wait_for(&ahead->finished);
    ahead->is_busy = false;
}

void ut_read_ahead_start(struct ut_read_ahead *ahead, uint64_t offset, struct ut_text packed)
{
    if (packed.size < MIN_PACKED_SIZE || ahead->lacks_thread ||
        (!ahead->has_thread && !start_thread(ahead)))
        return;
    finish(ahead);
    ut_bytes_clear(&ahead->packed);
    ut_bytes_append(&ahead->packed, packed.data, packed.size);
    ahead->offset = offset;
    ahead->is_busy = !ahead->packed.failed;
    if (ahead->is_busy)
        sem_post(&ahead->started);
}

bool ut_read_ahead_take(struct ut_read_ahead *ahead, uint64_t offset, struct ut_bytes *unpacked)
{
    const bool was_started = ahead->is_busy;
    finish(ahead);
    if (!was_started || ahead->offset != offset || !ahead->is_whole)
        return false;
    const struct ut_bytes result = ahead->unpacked;
    ahead->unpacked = *unpacked;
    *unpacked = result;
    return true;
}

void ut_read_ahead_fini(struct ut_read_ahead *ahead)
{
    finish(ahead);
    if (ahead->has_thread) {
        ahead->packed.size = 0;
        sem_post(&ahead->started);
        pthread_join(ahead->thread, NULL);
    }
    if (ahead->has_thread || ahead->lacks_thread) {
        sem_destroy(&ahead->started);
        sem_destroy(&ahead->finished);
    }
    ut_bytes_fini(&ahead->packed);
    ut_bytes_fini(&ahead->unpacked);
}
