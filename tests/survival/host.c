/* A host with descriptors, a working folder and a log of its own. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/socket.h>

#include <utrace/capture.h>
#include <utrace/cpu.h>
#include <utrace/log.h>

#include "../cpu/scenario.h"

static void cause_message(void)
{
    CHECK(u_trace_capture_start("") == -EINVAL);
}

/* Descriptors 3 and 4 are its own, whatever SYSPROF_CONTROL_FD says. */
static void own_socket(void)
{
    int ends[2];
    char got[64];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && ends[0] == 3);
    CHECK(send(ends[1], "hello", 5, 0) == 5);
    {
        U_TRACE_SCOPE("work");
    }
    CHECK(u_trace_capture_flush() == 0);
    usleep(50000);
    CHECK(recv(ends[0], got, sizeof(got), MSG_DONTWAIT) == 5);
    CHECK(recv(ends[1], got, sizeof(got), MSG_DONTWAIT) < 0);
}

/* Opens the file "data" as descriptor 2, for appending if the argument says so. */
static void reuses_stderr(void)
{
    close(STDERR_FILENO);
    const int flags = strcmp(argument, "append") == 0 ? O_APPEND : 0;
    CHECK(open("data", O_WRONLY | O_CREAT | flags, 0600) == STDERR_FILENO);
    cause_message();
}

static void changes_folder(void)
{
    if (strcmp(argument, "capture") == 0)
        CHECK(u_trace_capture_start("t.pftrace") == 0);
    CHECK(chdir("sub") == 0);
    if (strcmp(argument, "setenv") == 0)
        CHECK(setenv("UTRACE_PFTRACE", "t.pftrace", 1) == 0);
    U_TRACE_INSTANT("parent");
    const pid_t child = fork();
    if (child == 0) {
        U_TRACE_INSTANT("child");
        exit(0);
    }
    reap(child);
}

static void print_message(void *data, const char *message)
{
    U_TRACE_SCOPE("log");
    printf("%s: %s\n", (const char *)data, message);
    errno = EDOM;
}

static void logs(void)
{
    u_trace_set_log_callback(print_message, "first");
    errno = 0;
    U_TRACE_INSTANT("start");
    CHECK(errno == 0);
    u_trace_set_log_callback(print_message, "second");
    cause_message();
    u_trace_set_log_callback(NULL, NULL);
    cause_message();
}

static atomic_bool is_done;
static atomic_long messages;

static void use_data(void *data, const char *message)
{
    (void)message;
    sched_yield();
    CHECK(*(bool *)data);
    messages++;
}

static void *cause_messages(void *unused)
{
    while (!is_done)
        cause_message();
    return unused;
}

static void replaces_callback(void)
{
    static bool is_valid[2] = {true};
    u_trace_set_log_callback(use_data, &is_valid[0]);
    const pthread_t thread = spawn(cause_messages);
    for (int i = 1; messages < 200; i = !i) {
        is_valid[i] = true;
        u_trace_set_log_callback(use_data, &is_valid[i]);
        is_valid[!i] = false;
    }
    is_done = true;
    CHECK(pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct scenario scenarios[] = {{"own_socket", own_socket},
                                                {"reuses_stderr", reuses_stderr},
                                                {"changes_folder", changes_folder},
                                                {"logs", logs},
                                                {"replaces_callback", replaces_callback},
                                                {0}};
    return run_scenario(scenarios, argv);
}
