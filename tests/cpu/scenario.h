/* A test program is a table of scenarios: `program NAME [ARGUMENT]` runs one. */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition)                                                        \
    do {                                                                        \
        if (!(condition)) {                                                     \
            fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition); \
            _exit(99);                                                          \
        }                                                                       \
    } while (0)

struct scenario {
    const char *name;
    void (*run)(void);
};

static const char *argument;

static inline long number(void)
{
    return strtol(argument, NULL, 10);
}

static inline pthread_t spawn(void *(*run)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
    return thread;
}

static inline void reap(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* Lets the test act: says `word`, and goes on when a line comes back or the input ends. */
static inline void pause_at(const char *word)
{
    CHECK(dprintf(STDOUT_FILENO, "%s\n", word) > 0);
    for (char byte = 0; byte != '\n' && read(STDIN_FILENO, &byte, 1) == 1;)
        continue;
}

/* `scenarios` ends with an empty entry. */
static inline int run_scenario(const struct scenario *scenarios, char **argv)
{
    CHECK(argv[1]);
    argument = argv[2] ? argv[2] : "";
    while (scenarios->name && strcmp(scenarios->name, argv[1]) != 0)
        scenarios++;
    CHECK(scenarios->name);
    scenarios->run();
    return 0;
}
