/* The order in which the components' hooks run. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/lifecycle.h"

static char *steps; /* shared with forked children */

static void note(const char *step)
{
    memcpy(steps + strlen(steps), step, strlen(step) + 1);
}

#define HOOK(name)         \
    static void name(void) \
    {                      \
        note(#name " ");   \
    }
#define HOOKS(prefix, which)                                                          \
    HOOK(prefix##_lock)                                                               \
    HOOK(prefix##_child)                                                              \
    HOOK(prefix##_begin)                                                              \
    HOOK(prefix##_finish)                                                             \
    static struct ut_lifecycle_hooks prefix = {.component = (which),                  \
                                               .before_fork = prefix##_lock,          \
                                               .after_fork_in_child = prefix##_child, \
                                               .begin_exit = prefix##_begin,          \
                                               .finish_exit = prefix##_finish};

HOOKS(layer, UT_COMPONENT_INTERPOSER)
HOOKS(gpu, UT_COMPONENT_GPU)
HOOKS(capture, UT_COMPONENT_CAPTURE)
HOOK(driver_exit)

static void hooks_run_in_the_components_order_however_they_were_registered(void **state)
{
    (void)state;
    steps = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ut_lifecycle_register(&gpu);
    ut_lifecycle_register(&layer);
    ut_lifecycle_register(&capture);
    ut_lifecycle_register(&gpu);

    pid_t child = fork();
    if (child == 0) {
        ut_lifecycle_schedule_exit();
        assert_int_equal(atexit(driver_exit), 0);
        ut_lifecycle_schedule_exit();
        exit(0);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_string_equal(steps, "layer_lock gpu_lock capture_lock "
                               "capture_child gpu_child layer_child "
                               "layer_begin gpu_begin capture_begin driver_exit "
                               "layer_finish gpu_finish capture_finish ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hooks_run_in_the_components_order_however_they_were_registered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
