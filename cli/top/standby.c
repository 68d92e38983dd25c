#include "top/standby.h"

#include "base/clock.h"

/* Most writes take microseconds, so the thread looks now and then instead of being woken for each.
 */
#define CHECK_PERIOD_NS (100 * UT_NS_PER_MS)

static void *stand_by(void *context)
{
    struct ut_standby *standby = context;
    while (!standby->is_stopping) {
        if (standby->is_wanted && pthread_mutex_trylock(&standby->lock) == 0) {
            standby->work(standby);
            pthread_mutex_unlock(&standby->lock);
        } else {
            ut_futex_wait(&standby->is_stopping, 0, CHECK_PERIOD_NS);
        }
    }
    return NULL;
}

void ut_standby_start(struct ut_standby *standby)
{
    pthread_mutex_init(&standby->lock, NULL);
    standby->is_running = !ut_thread_start(&standby->thread, "utrace-standby", stand_by, standby);
    ut_standby_end_write(standby);
}

void ut_standby_begin_write(struct ut_standby *standby)
{
    if (!standby->is_running)
        return;
    pthread_mutex_unlock(&standby->lock);
    standby->is_wanted = true;
}

void ut_standby_end_write(struct ut_standby *standby)
{
    if (!standby->is_running)
        return;
    standby->is_wanted = false;
    pthread_mutex_lock(&standby->lock);
}

void ut_standby_stop(struct ut_standby *standby)
{
    if (standby->is_running) {
        standby->is_stopping = true;
        ut_futex_wake(&standby->is_stopping);
        pthread_join(standby->thread, NULL);
        pthread_mutex_unlock(&standby->lock);
        standby->is_running = false;
    }
    pthread_mutex_destroy(&standby->lock);
}
