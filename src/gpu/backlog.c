#include "gpu/backlog.h"

#include "base/thread.h"

/* All batches are in one list, newest first, so the held ones precede those that were handed over.
 * These flags, in the low bits of the list's head, say which kinds it has, and the oldest held
 * batch has `first_held` set. Handing over changes only the flags, so threads that do it at the
 * same time cannot reorder batches. */
#define HAS_HANDED_OVER ((uintptr_t)1)
#define HAS_HELD ((uintptr_t)2)

static struct ut_batch *newest_of(uintptr_t list)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (struct ut_batch *)(list & ~(HAS_HANDED_OVER | HAS_HELD));
}

void ut_backlog_init(struct ut_backlog *backlog, size_t limit_B)
{
    *backlog = (struct ut_backlog){.limit_B = limit_B, .worker_state = UT_WORKER_NO_THREAD};
}

bool ut_backlog_has_room(struct ut_backlog *backlog, size_t size)
{
    /* The cached count overestimates the backlog, but needs no cache line of the worker's. Above an
     * eighth of the limit, this reads the exact count and wakes the worker. */
    size_t threshold = backlog->limit_B / 8;
    size_t retired = atomic_load_explicit(&backlog->cached_retired_B, memory_order_relaxed);
    size_t waiting = atomic_load_explicit(&backlog->flushed_B, memory_order_relaxed) - retired;
    if (UT_LIKELY(waiting <= threshold && size <= threshold))
        return true;

    /* Acquire: `flushed_B`, read next, then includes every batch that `retired` does. */
    retired = atomic_load_explicit(&backlog->retired_B, memory_order_acquire);
    atomic_store_explicit(&backlog->cached_retired_B, retired, memory_order_relaxed);
    waiting = atomic_load_explicit(&backlog->flushed_B, memory_order_relaxed) - retired;
    if (waiting > threshold)
        ut_backlog_wake_worker(backlog);
    return size <= backlog->limit_B && waiting <= backlog->limit_B - size;
}

void ut_backlog_add(struct ut_backlog *backlog, struct ut_batch *batch)
{
    batch->backlog_size = ut_batch_size(batch);
    batch->follows_dropped = atomic_load_explicit(&backlog->events_dropped, memory_order_relaxed) &&
                             atomic_exchange(&backlog->events_dropped, false);
    batch->eof_count = atomic_load_explicit(&backlog->eof_count, memory_order_relaxed);
    atomic_fetch_add_explicit(&backlog->flushed_B, batch->backlog_size, memory_order_relaxed);
    uintptr_t list = atomic_load_explicit(&backlog->list, memory_order_relaxed);
    do {
        batch->next = newest_of(list);
        batch->first_held = !(list & HAS_HELD);
    } while (!atomic_compare_exchange_weak(&backlog->list, &list,
                                           (uintptr_t)batch | HAS_HELD | (list & HAS_HANDED_OVER)));
}

/* This must be sequentially consistent: see wait_for_work() in worker.c. */
bool ut_backlog_hand_over(struct ut_backlog *backlog)
{
    for (uintptr_t list = backlog->list; list & HAS_HELD;) {
        if (atomic_compare_exchange_weak(&backlog->list, &list,
                                         (list & ~HAS_HELD) | HAS_HANDED_OVER))
            return true;
    }
    return false;
}

bool ut_backlog_has_handed_over(struct ut_backlog *backlog)
{
    return backlog->list & HAS_HANDED_OVER;
}

/* Cuts the batches that were handed over from the list, and returns them newest first. Walking the
 * held ones is safe, because the program's threads only ever touch the head. */
static struct ut_batch *detach_handed_over(struct ut_backlog *backlog)
{
    uintptr_t list = backlog->list;
    do {
        if (!(list & HAS_HANDED_OVER))
            return NULL;
    } while (!atomic_compare_exchange_weak(&backlog->list, &list,
                                           list & HAS_HELD ? list & ~HAS_HANDED_OVER : 0));
    struct ut_batch *batch = newest_of(list);
    if (!(list & HAS_HELD))
        return batch;
    while (!batch->first_held)
        batch = batch->next;
    struct ut_batch *handed_over = batch->next;
    batch->next = NULL;
    return handed_over;
}

struct ut_batch *ut_backlog_take(struct ut_backlog *backlog)
{
    struct ut_batch *reversed = NULL;
    for (struct ut_batch *batch = detach_handed_over(backlog), *next; batch; batch = next) {
        next = batch->next;
        batch->next = reversed;
        reversed = batch;
    }
    return reversed;
}

bool ut_backlog_is_empty(struct ut_backlog *backlog)
{
    size_t retired = atomic_load(&backlog->retired_B);
    return atomic_load(&backlog->flushed_B) == retired;
}

void ut_backlog_wake_worker(struct ut_backlog *backlog)
{
    unsigned state = backlog->worker_state;
    while (state == UT_WORKER_TIMED_WAIT || state == UT_WORKER_BLOCKED) {
        if (atomic_compare_exchange_weak(&backlog->worker_state, &state, UT_WORKER_RUNNING)) {
            ut_futex_wake(&backlog->worker_state);
            return;
        }
    }
}

void ut_backlog_after_fork(struct ut_backlog *backlog)
{
    unsigned eof_count = backlog->eof_count;
    ut_backlog_init(backlog, backlog->limit_B);
    backlog->eof_count = eof_count;
}
