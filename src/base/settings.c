#include "base/settings.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file_name.h"
#include "base/keep_errno.h"
#include "base/log.h"
#include "base/words.h"

enum {
    DEFAULT_BUFFER_MB = 64,
    MAX_BUFFER_MB = 1024,
    MAX_RECORDER_NAME = 100
};

/* In the order of enum ut_word's bits. */
static const char *const word_names[] = {"print",   "print_csv", "print_json", "ranges",
                                         "markers", "indirects", "perfetto",   "gpuvis"};

static struct ut_settings ours, with_mesa;
static pthread_once_t with_mesa_once = PTHREAD_ONCE_INIT;

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

/* The program may change its environment later, so a value is copied. */
static const char *copy_variable(const char *name, char *copy, size_t size)
{
    const char *value = variable(name);
    if (value && (size_t)snprintf(copy, size, "%s", value) >= size) {
        ut_log("%s is longer than %zu bytes, and is ignored", name, size - 1);
        return NULL;
    }
    return value ? copy : NULL;
}

/* The variables that hold paths, and their values when the library was loaded. */
static const char *const path_variables[] = {"UTRACE_FILE", "UTRACE_PFTRACE", "UTRACE_SHADERS",
                                             "MESA_GPU_TRACEFILE"};
static const char *values_at_load[UT_COUNT(path_variables)];
static char folder_at_load[PATH_MAX];

__attribute__((constructor(101))) static void note_start_folder(void)
{
    UT_KEEP_ERRNO;
    for (size_t i = 0; i < UT_COUNT(path_variables); i++)
        values_at_load[i] = variable(path_variables[i]);
    if (!getcwd(folder_at_load, sizeof(folder_at_load)))
        folder_at_load[0] = '\0';
}

/* A relative path starts from the folder in which the program started, or from the current one if
 * the program has set the variable itself. */
static const char *copy_path(const char *name, char copy[PATH_MAX], bool is_pattern)
{
    const char *value = variable(name), *folder = NULL;
    if (!value)
        return NULL;
    for (size_t i = 0; i < UT_COUNT(values_at_load); i++)
        folder = values_at_load[i] == value ? folder_at_load : folder;
    char present[PATH_MAX];
    if (!folder)
        folder = getcwd(present, sizeof(present)) ? present : "";
    if (ut_file_name_in_folder(copy, folder, value, is_pattern))
        return copy;
    ut_log("%s is longer than %d bytes, and is ignored", name, PATH_MAX - 1);
    return NULL;
}

static void warn_of_word(const char *name, struct ut_text word)
{
    char valid[128];
    size_t size = 0;
    for (size_t i = 0; i < UT_COUNT(word_names); i++)
        size += (size_t)snprintf(valid + size, sizeof(valid) - size, ", %s", word_names[i]);
    ut_log("%s: unknown word \"%.*s\"; the valid ones are%s", name, (int)word.size, word.data,
           valid + 1);
}

static uint32_t read_words(const char *name)
{
    uint32_t words = 0;
    const char *rest = variable(name);
    for (struct ut_text word; ut_next_word(&rest, UT_WORD_SEPARATORS, &word);) {
        size_t index = 0;
        while (index < UT_COUNT(word_names) && !ut_text_equal(word, ut_text_of(word_names[index])))
            index++;
        if (index < UT_COUNT(word_names))
            words |= 1u << index;
        else
            warn_of_word(name, word);
    }
    return words;
}

static size_t read_buffer_mb(void)
{
    const char *value = variable("UTRACE_BUFFER_MB");
    if (!value)
        return DEFAULT_BUFFER_MB;
    char *end;
    long megabytes = strtol(value, &end, 10);
    if (*end == '\0' && megabytes >= 1 && megabytes <= MAX_BUFFER_MB)
        return (size_t)megabytes;
    ut_log("UTRACE_BUFFER_MB: \"%s\" is not a whole number from 1 to %d; using %d", value,
           MAX_BUFFER_MB, DEFAULT_BUFFER_MB);
    return DEFAULT_BUFFER_MB;
}

static void read_recorder_period(void)
{
    const char *value = variable("UTRACE_RECORDER_PERIOD");
    if (!value)
        return;
    char *end;
    const uint64_t from_ns = strtoull(value, &end, 10);
    ours.recorder_until_ns = *end == ':' ? strtoull(end + 1, NULL, 10) : 0;
    ours.recorder_from_ns = ours.recorder_until_ns ? from_ns : 0;
}

bool ut_read_switch(const char *name, bool otherwise)
{
    const char *value = variable(name);
    if (!value)
        return otherwise;
    if (strcmp(value, "0") == 0 || strcmp(value, "1") == 0)
        return *value == '1';
    ut_log("%s: \"%s\" is neither 0 nor 1, and is ignored", name, value);
    return otherwise;
}

static void read_ours(void)
{
    UT_KEEP_ERRNO;
    static char print_path[PATH_MAX], pftrace_path[PATH_MAX], recorder[MAX_RECORDER_NAME];
    ours.words = read_words("UTRACE");
    ours.print_path = copy_path("UTRACE_FILE", print_path, true);
    ours.pftrace_path = copy_path("UTRACE_PFTRACE", pftrace_path, true);
    static char shaders_path[PATH_MAX];
    ours.shaders_path = copy_path("UTRACE_SHADERS", shaders_path, false);
    ours.recorder_name = copy_variable("UTRACE_RECORDER", recorder, sizeof(recorder));
    read_recorder_period();
    ours.statistics = ut_read_switch("UTRACE_STATISTICS", false);
    ours.buffer_size = read_buffer_mb() << 20;
}

static void read_with_mesa(void)
{
    static char print_path[PATH_MAX];
    with_mesa = *ut_settings();
    if (!variable("UTRACE"))
        with_mesa.words = read_words("MESA_GPU_TRACES");
    if (!with_mesa.print_path)
        with_mesa.print_path = copy_path("MESA_GPU_TRACEFILE", print_path, true);
}

const struct ut_settings *ut_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_ours);
    return &ours;
}

const struct ut_settings *ut_settings_with_mesa(void)
{
    pthread_once(&with_mesa_once, read_with_mesa);
    return &with_mesa;
}

void ut_settings_forget_mesa(void)
{
    with_mesa_once = (pthread_once_t)PTHREAD_ONCE_INIT;
}
