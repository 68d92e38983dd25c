#include "sinks/sysprof_feeder.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sysprof-capture.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/intern.h"
#include "base/lifecycle.h"
#include "base/log.h"
#include "base/thread.h"

enum {
    MAX_QUEUE_SIZE = 12 << 20,
    QUEUE_RESERVE = 16 << 10,
    MAX_COUNTERS = 4096,
    /* Sysprof empties the ring of 128 KiB every 5 ms. This pace lets it be 25 ms late. */
    BURST_SIZE = 20 << 10,
    PAUSE_US = 5000,
    ANSWER_TIMEOUT_MS = 1000,
};

/* FEEDING and ABANDONED each follow only from CONNECTING. */
enum phase {
    CONNECTING,
    FEEDING,
    ABANDONED,
};

struct queued {
    struct ut_sysprof_item item;
    size_t texts_size; /* they follow */
};

struct ut_sysprof_feeder {
    pthread_t thread;
    atomic_uint phase, wakes;
    pthread_mutex_t lock; /* over the next two */
    struct ut_bytes queue;
    bool is_closing;

    /* Only the feeder's thread uses these. */
    struct ut_intern counters;
    unsigned first_counter_id;
    size_t burst;
};

/* While the thread waits for sysprof to send its ring, the time at which a fork stops waiting for
 * that. Otherwise 0. */
static _Atomic uint64_t handshake_deadline_ns;

/* Sysprof's library holds a lock during the handshake. In a child it would stay locked for ever. */
static void before_fork(void)
{
    while (ut_boot_ns() < handshake_deadline_ns)
        usleep(100);
}

static void pace(struct ut_sysprof_feeder *feeder, size_t frame_size)
{
    feeder->burst += frame_size;
    if (feeder->burst > BURST_SIZE) {
        usleep(PAUSE_US);
        feeder->burst = frame_size;
    }
}

/* Sysprof numbers each ring's counters from 1 and then mixes them, so ours start at a random id. */
static unsigned reserve_counter_ids(void)
{
    const unsigned id_limit = 1u << 24;
    unsigned skipped = ut_hash_number(ut_boot_ns() ^ (uint64_t)getpid()) % (id_limit / 2);
    return sysprof_collector_request_counters(skipped + MAX_COUNTERS) + skipped;
}

static void set_counter(struct ut_sysprof_feeder *feeder, const char *group, const char *name,
                        const char *description, double value)
{
    SysprofCaptureCounter counter = {.type = SYSPROF_CAPTURE_COUNTER_DOUBLE, .value.vdbl = value};
    uint32_t known = ut_intern_find(&feeder->counters, ut_text_of(description));
    uint32_t number = known;
    if (!known && feeder->counters.count < MAX_COUNTERS)
        number = ut_intern_add(&feeder->counters, ut_text_of(description));
    if (!number) {
        UT_LOG_ONCE("no room for another counter; sysprof lacks \"%s\" and later ones", name);
        return;
    }
    unsigned id = feeder->first_counter_id + number - 1;
    if (!known) {
        counter.id = id;
        (void)snprintf(counter.category, sizeof(counter.category), "%s", group);
        (void)snprintf(counter.name, sizeof(counter.name), "%s", name);
        if (strlen(description) < sizeof(counter.description))
            memcpy(counter.description, description, strlen(description));
        pace(feeder, sizeof(SysprofCaptureCounterDefine) + sizeof(counter));
        sysprof_collector_define_counters(&counter, 1);
    }
    pace(feeder, sizeof(SysprofCaptureCounterSet) + sizeof(SysprofCaptureCounterValues));
    sysprof_collector_set_counters(&id, &(SysprofCaptureCounterValue){.vdbl = value}, 1);
}

static void feed(struct ut_sysprof_feeder *feeder, struct ut_text batch)
{
    for (size_t at = 0; at < batch.size;) {
        struct queued queued;
        memcpy(&queued, batch.data + at, sizeof(queued));
        const char *group = batch.data + at + sizeof(queued);
        const char *name = group + strlen(group) + 1;
        const char *message = name + strlen(name) + 1;
        at += sizeof(queued) + queued.texts_size;

        if (queued.item.kind == UT_SYSPROF_COUNTER) {
            set_counter(feeder, group, name, message, queued.item.value);
        } else {
            pace(feeder, UT_ALIGN(sizeof(SysprofCaptureMark) + strlen(message) + 1, 8));
            sysprof_collector_mark(queued.item.time_ns, queued.item.duration_ns, group, name,
                                   message);
        }
    }
}

static void feed_until_closed(struct ut_sysprof_feeder *feeder)
{
    for (bool is_closing = false; !is_closing;) {
        unsigned wakes = atomic_load(&feeder->wakes);
        pthread_mutex_lock(&feeder->lock);
        struct ut_bytes batch = feeder->queue;
        feeder->queue = (struct ut_bytes){0};
        is_closing = feeder->is_closing;
        pthread_mutex_unlock(&feeder->lock);

        feed(feeder, ut_bytes_text(&batch));
        ut_bytes_fini(&batch);
        if (!is_closing)
            ut_futex_wait(&feeder->wakes, wakes, UT_FOREVER);
    }
    /* Sysprof stops when the program exits, so it gets time to read the last marks first. */
    if (feeder->burst)
        usleep(3 * PAUSE_US);
}

static void free_feeder(struct ut_sysprof_feeder *feeder)
{
    pthread_mutex_destroy(&feeder->lock);
    ut_intern_fini(&feeder->counters);
    ut_bytes_fini(&feeder->queue);
    free(feeder);
}

static bool stop_connecting(struct ut_sysprof_feeder *feeder, enum phase next)
{
    return atomic_compare_exchange_strong(&feeder->phase, &(unsigned){CONNECTING}, next);
}

static void *run(void *argument)
{
    struct ut_sysprof_feeder *feeder = argument;
    sysprof_collector_init();
    /* The first such call asks sysprof for the ring, and is the only one that can block. */
    feeder->first_counter_id = reserve_counter_ids();
    handshake_deadline_ns = 0;
    if (stop_connecting(feeder, FEEDING)) {
        ut_futex_wake(&feeder->phase);
        feed_until_closed(feeder);
    } else {
        pthread_detach(pthread_self());
        free_feeder(feeder);
    }
    return NULL;
}

struct ut_sysprof_feeder *ut_sysprof_feeder_create(void)
{
    struct ut_sysprof_feeder *feeder = calloc(1, sizeof(*feeder));
    if (!feeder)
        return NULL;
    pthread_mutex_init(&feeder->lock, NULL);
    static struct ut_lifecycle_hooks hooks = {.component = UT_COMPONENT_SYSPROF,
                                              .before_fork = before_fork};
    ut_lifecycle_register(&hooks);
    handshake_deadline_ns = ut_boot_ns() + ANSWER_TIMEOUT_MS * UT_NS_PER_MS;
    if (ut_thread_start(&feeder->thread, "utrace-sysprof", run, feeder) != 0) {
        handshake_deadline_ns = 0;
        free_feeder(feeder);
        return NULL;
    }
    return feeder;
}

static void wake(struct ut_sysprof_feeder *feeder)
{
    atomic_fetch_add(&feeder->wakes, 1);
    ut_futex_wake(&feeder->wakes);
}

bool ut_sysprof_feeder_push(struct ut_sysprof_feeder *feeder, const struct ut_sysprof_item *item,
                            struct ut_text texts)
{
    struct queued queued = {*item, texts.size};
    pthread_mutex_lock(&feeder->lock);
    struct ut_bytes *queue = &feeder->queue;
    bool was_empty = queue->size == 0;
    size_t limit = MAX_QUEUE_SIZE - (item->is_urgent ? 0 : QUEUE_RESERVE);
    bool fits = queue->size + sizeof(queued) + texts.size <= limit &&
                ut_bytes_room(queue, sizeof(queued) + texts.size);
    if (fits) {
        ut_bytes_append(queue, &queued, sizeof(queued));
        ut_bytes_append(queue, texts.data, texts.size);
    }
    pthread_mutex_unlock(&feeder->lock);
    if (was_empty)
        wake(feeder);
    return fits;
}

int ut_sysprof_feeder_destroy(struct ut_sysprof_feeder *feeder)
{
    pthread_mutex_lock(&feeder->lock);
    feeder->is_closing = true;
    pthread_mutex_unlock(&feeder->lock);
    wake(feeder);

    for (int i = 0; i < ANSWER_TIMEOUT_MS && atomic_load(&feeder->phase) == CONNECTING; i++)
        ut_futex_wait(&feeder->phase, CONNECTING, UT_NS_PER_MS);
    if (stop_connecting(feeder, ABANDONED))
        return -ETIMEDOUT;
    pthread_join(feeder->thread, NULL);
    free_feeder(feeder);
    return 0;
}
