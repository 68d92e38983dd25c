#include "interpose/handles.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/lifecycle.h"
#include "base/macros.h"
#include "base/map.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ut_map records;
static struct ut_handle_entry *embedded;

/* Incremented on each removal, to invalidate every thread's cached lookup. Relaxed ordering is
 * enough: a program that learns of a reused handle has synchronised with the thread that freed it.
 */
static atomic_ulong removals;

struct lookup {
    const void *key;
    void *record;
    unsigned long removals;
};

/* A thread's last two lookups, since calls on a command buffer and on its device often alternate.
 */
static _Thread_local struct lookup cache[2];

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* The lock is held across fork(), because the child may create a device of its own. */
__attribute__((constructor)) static void guard_against_fork(void)
{
    static struct ut_lifecycle_hooks hooks = {.component = UT_COMPONENT_INTERPOSER,
                                              .before_fork = take_lock,
                                              .after_fork_in_parent = release_lock,
                                              .after_fork_in_child = release_lock};
    ut_lifecycle_register(&hooks);
}

void ut_handle_add_embedded(struct ut_handle_entry *entry, const void *key, void *record)
{
    take_lock();
    *entry = (struct ut_handle_entry){key, record, embedded};
    embedded = entry;
    release_lock();
}

static struct ut_handle_entry **link_to_embedded(const void *key)
{
    struct ut_handle_entry **link = &embedded;
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

bool ut_handle_add(const void *key, void *record)
{
    take_lock();
    const bool added = ut_map_put(&records, (uintptr_t)key, record);
    release_lock();
    return added;
}

__attribute__((noinline)) static void *find_uncached(const void *key, unsigned long now)
{
    struct lookup found = cache[1];
    if (found.key != key || found.removals != now) {
        take_lock();
        const struct ut_handle_entry *entry = *link_to_embedded(key);
        found =
            (struct lookup){key, entry ? entry->record : ut_map_get(&records, (uintptr_t)key), now};
        release_lock();
    }
    if (found.record) {
        cache[1] = cache[0];
        cache[0] = found;
    }
    return found.record;
}

void *ut_handle_find(const void *key)
{
    const unsigned long now = atomic_load_explicit(&removals, memory_order_relaxed);
    if (UT_LIKELY(cache[0].key == key && cache[0].removals == now))
        return cache[0].record;
    return find_uncached(key, now);
}

void ut_handle_remove(const void *key)
{
    take_lock();
    struct ut_handle_entry **link = link_to_embedded(key);
    if (*link)
        *link = (*link)->next;
    else
        ut_map_remove(&records, (uintptr_t)key);
    atomic_fetch_add_explicit(&removals, 1, memory_order_relaxed);
    release_lock();
}
