/* A process may fork while another thread is configuring a set of toggles. */
/* test-flags: -Wl,--wrap=secure_getenv */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <utrace/tracepoint.h>

static uint64_t enabled;
static struct u_trace_toggles toggles = {
    "FORKED_TOGGLES", (const char *const[]){"draw"}, 1, 0, &enabled, false};
static atomic_bool is_configuring, has_forked;

char *__wrap_secure_getenv(const char *name)
{
    static char words[] = "+draw";
    if (strcmp(name, toggles.variable) != 0)
        return NULL;
    is_configuring = true;
    while (!has_forked)
        usleep(1000);
    return words;
}

static void *configure(void *unused)
{
    u_trace_toggles_configure(&toggles);
    return unused;
}

static void the_child_configures_them_itself(__attribute__((unused)) void **state)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, configure, NULL), 0);
    while (!is_configuring)
        usleep(1000);
    const pid_t child = fork();
    has_forked = true;
    if (child == 0) {
        alarm(60);
        configure(NULL);
        _exit(enabled == 1 ? 0 : 1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    pthread_join(thread, NULL);
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_child_configures_them_itself)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
