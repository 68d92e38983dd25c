#include "base/last_thread.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"

enum {
    STATUS_SIZE = 4096
};

struct thread_list {
    unsigned long count;
    uint64_t fingerprint; /* of the thread ids, in any order */
};

/* `status` is left empty where the thread has gone. */
static void read_status(pid_t tid, char status[STATUS_SIZE])
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/self/task/%d/status", (int)tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, status, STATUS_SIZE - 1);
    status[size > 0 ? size : 0] = '\0';
    if (fd >= 0)
        close(fd);
}

static uint64_t number_after(const char *status, const char *label, int base)
{
    const char *found = strstr(status, label);
    return found ? strtoull(found + strlen(label), NULL, base) : 0;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The threads of a program called utrace-demo inherit a name like ours, so one that has the main
 * thread's name is the program's. The name is the first line of a status. */
static bool is_ours(const char *status, const char *main_status)
{
    const uint32_t unblockable = 1u << (SIGKILL - 1) | 1u << (SIGSTOP - 1);
    const uint32_t standard_signals = INT32_MAX;
    uint64_t blocked = number_after(status, "\nSigBlk:", 16) | unblockable;
    return starts_with(status, "Name:\tutrace-") &&
           strncmp(status, main_status, strcspn(status, "\n") + 1) != 0 &&
           (blocked & standard_signals) == standard_signals;
}

/* Lists all threads but the main one. False at one of the program's, or at an earlier watcher. */
static bool list_our_threads(const char *main_status, struct thread_list *list)
{
    DIR *folder = opendir("/proc/self/task");
    if (!folder)
        return false;
    bool only_ours = true;
    *list = (struct thread_list){0};
    for (const struct dirent *entry; only_ours && (entry = readdir(folder));) {
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (tid == 0 || tid == getpid())
            continue;
        char status[STATUS_SIZE];
        read_status(tid, status);
        only_ours = is_ours(status, main_status) &&
                    !(tid < gettid() && starts_with(status, "Name:\t" UT_EXIT_WATCHER_NAME "\n"));
        list->count++;
        list->fingerprint += ut_hash_number((uint64_t)tid);
    }
    closedir(folder);
    return only_ours;
}

static bool has_ended(const char *status)
{
    return strstr(status, "\nState:\tZ") != NULL;
}

bool ut_main_thread_has_ended(void)
{
    char status[STATUS_SIZE];
    read_status(getpid(), status);
    return has_ended(status);
}

/* A listing can miss a thread that starts meanwhile, whereas the kernel's count is exact. If the
 * same threads are listed before and after the count, and they and the main thread (a zombie) make
 * up that count, then there was no other. */
bool ut_should_end_process(void)
{
    struct thread_list before, after;
    char main_status[STATUS_SIZE];
    read_status(getpid(), main_status);
    if (!has_ended(main_status) || !list_our_threads(main_status, &before))
        return false;
    read_status(getpid(), main_status); /* again, for a count from between the listings */
    return list_our_threads(main_status, &after) && after.fingerprint == before.fingerprint &&
           number_after(main_status, "\nThreads:", 10) == before.count + 1;
}
