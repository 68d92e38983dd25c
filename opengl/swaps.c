#include "swaps.h"

#include <stdlib.h>

#include "base/lifecycle.h"
#include "cpu/frames.h"
#include "framebuffers.h"
#include "interpose/polling.h"
#include "interpose/thread_times.h"
#include "interpose/windows.h"
#include "submits.h"

/* Asking for a window's size is a round trip to its server. So it is done when the program has set
 * another viewport, as it does after a resize, and otherwise this seldom. */
#define SIZE_INTERVAL_NS UT_NS_PER_S

struct surface {
    struct ut_window window; /* opened at its first swap */
    bool has_interval;
    int interval;
    uint32_t width, height, viewport_size;
    uint64_t sized_ns;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ut_map surfaces;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* Returns with the lock held. Without memory, all surfaces share one record. */
static struct surface *lock_surface(uintptr_t handle)
{
    static struct ut_lifecycle_hooks hooks = {.component = UT_COMPONENT_INTERPOSER,
                                              .before_fork = take_lock,
                                              .after_fork_in_parent = release_lock,
                                              .after_fork_in_child = release_lock};
    static struct surface reserve;
    ut_lifecycle_register(&hooks);
    take_lock();
    struct surface *surface = ut_gl_find_or_add(&surfaces, handle, sizeof(*surface));
    return surface ? surface : &reserve;
}

void ut_gl_use_surface(struct ut_gl_context *self, uintptr_t handle)
{
    if (!handle || !self->driver.timestamp_bits) {
        ut_gl_set_surface(self, handle, 0, 0);
        return;
    }
    const uint64_t now_ns = ut_clock_ns(CLOCK_MONOTONIC);
    struct surface seen = *lock_surface(handle);
    release_lock();
    if (!seen.sized_ns || seen.viewport_size != self->viewport_size ||
        now_ns - seen.sized_ns > SIZE_INTERVAL_NS) {
        self->system->query_size(self->display, handle, &seen.width, &seen.height);
        struct surface *surface = lock_surface(handle);
        surface->width = seen.width;
        surface->height = seen.height;
        surface->viewport_size = self->viewport_size;
        surface->sized_ns = now_ns;
        release_lock();
    }
    ut_gl_set_surface(self, handle, seen.width, seen.height);
}

struct ut_gl_swap ut_gl_begin_swap(uintptr_t handle)
{
    struct surface *surface = lock_surface(handle);
    if (!surface->window.number)
        ut_window_open(&surface->window);
    const struct ut_gl_swap swap = {handle, surface->window.number,
                                    ut_window_present(&surface->window), surface->has_interval,
                                    surface->interval};
    release_lock();

    ut_polling_stop();
    if (ut_gl_current)
        ut_gl_submit_frame(ut_gl_current, swap.ends_frame);
    return swap;
}

void ut_gl_end_swap(const struct ut_gl_swap *swap, bool succeeded)
{
    struct ut_gl_context *self = ut_gl_current;
    if (self)
        ut_gl_timer_collect(&self->timer);
    if (!succeeded)
        return;
    if (self && self->surface == swap->surface)
        ut_gl_use_surface(self, swap->surface);
    if (swap->ends_frame) {
        ut_thread_times_sample();
        ut_frame_end_by_interposer();
    }
}

void ut_gl_set_swap_interval(uintptr_t handle, int interval)
{
    if (!handle && ut_gl_current)
        handle = ut_gl_current->surface;
    if (!handle)
        return;
    struct surface *surface = lock_surface(handle);
    surface->has_interval = true;
    surface->interval = interval;
    release_lock();
}

void ut_gl_surface_leave(uintptr_t handle)
{
    take_lock();
    struct surface *surface = ut_map_get(&surfaces, handle);
    if (surface) {
        ut_window_close(&surface->window);
        surface->sized_ns = 0;
    }
    release_lock();
}

void ut_gl_surface_remove(uintptr_t handle)
{
    ut_gl_surface_leave(handle);
    take_lock();
    free(ut_map_remove(&surfaces, handle));
    release_lock();
}
