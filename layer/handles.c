#include "handles.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/macros.h"
#include "base/map.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ut_map records;
static struct ut_layer_root *roots;

/* Ends every thread's memory of its last look-up. Relaxed is enough: a program that learns of a
 * reused handle has synchronised with the thread that freed it. */
static atomic_ulong removals;

static _Thread_local struct {
    const void *key;
    void *record;
    unsigned long removals;
} last;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* A forked child may create an instance of its own. */
__attribute__((constructor)) static void guard_against_fork(void)
{
    pthread_atfork(take_lock, release_lock, release_lock);
}

void ut_layer_root_add(struct ut_layer_root *root, const void *dispatch_key, void *record)
{
    take_lock();
    *root = (struct ut_layer_root){dispatch_key, record, roots};
    roots = root;
    release_lock();
}

static struct ut_layer_root **link_to_root(const void *key)
{
    struct ut_layer_root **link = &roots;
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

bool ut_layer_handle_add(const void *key, void *record)
{
    take_lock();
    const bool added = ut_map_put(&records, (uintptr_t)key, record);
    release_lock();
    return added;
}

void *ut_layer_handle_find(const void *key)
{
    const unsigned long now = atomic_load_explicit(&removals, memory_order_relaxed);
    if (UT_LIKELY(last.key == key && last.removals == now))
        return last.record;

    take_lock();
    const struct ut_layer_root *root = *link_to_root(key);
    void *record = root ? root->record : ut_map_get(&records, (uintptr_t)key);
    release_lock();
    if (record) {
        last.key = key;
        last.record = record;
        last.removals = now;
    }
    return record;
}

void ut_layer_handle_remove(const void *key)
{
    take_lock();
    struct ut_layer_root **link = link_to_root(key);
    if (*link)
        *link = (*link)->next;
    else
        ut_map_remove(&records, (uintptr_t)key);
    atomic_fetch_add_explicit(&removals, 1, memory_order_relaxed);
    release_lock();
}
