#include "interpose/shader_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/hash.h"
#include "base/keep_errno.h"
#include "base/log.h"
#include "base/settings.h"
#include "interpose/objects.h"

#define HASH_FORMAT "%016" PRIx64
#define HASH_LENGTH 16

bool ut_shader_files_wanted(void)
{
    return ut_settings()->shaders_path != NULL;
}

static void report(int error)
{
    if (error && error != EEXIST)
        UT_LOG_ONCE("cannot save shaders in %s: %s", ut_settings()->shaders_path, strerror(error));
}

void ut_shader_files_save(uint64_t hash, const char *suffix, const void *code, size_t size)
{
    if (!ut_shader_files_wanted())
        return;
    UT_KEEP_ERRNO;
    char path[PATH_MAX + NAME_MAX];
    (void)snprintf(path, sizeof(path), "%s/" HASH_FORMAT ".%s", ut_settings()->shaders_path, hash,
                   suffix);
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) {
        report(errno);
        return;
    }
    const int result = ut_write_quietly(fd, code, size, UT_NEVER_WAITS);
    close(fd);
    if (result < 0)
        unlink(path);
    report(-result);
}

/* Shader objects are linked whenever they are bound, which must not read the folder each time. */
static bool is_first_link(uint64_t hash, uint64_t part_hash)
{
    static struct ut_objects linked = {.lock = PTHREAD_RWLOCK_INITIALIZER};
    const uint64_t pair = ut_hash_number(hash) ^ part_hash;
    return !ut_objects_find(&linked, pair) && ut_objects_add(&linked, pair, "", 1);
}

void ut_shader_files_link(uint64_t hash, uint64_t part_hash)
{
    if (!ut_shader_files_wanted() || !part_hash || hash == part_hash ||
        !is_first_link(hash, part_hash))
        return;
    UT_KEEP_ERRNO;
    DIR *folder = opendir(ut_settings()->shaders_path);
    if (!folder) {
        report(errno);
        return;
    }
    char prefix[HASH_LENGTH + 1], name[HASH_LENGTH + NAME_MAX + 1];
    (void)snprintf(prefix, sizeof(prefix), HASH_FORMAT, part_hash);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strncmp(entry->d_name, prefix, HASH_LENGTH) != 0)
            continue;
        (void)snprintf(name, sizeof(name), HASH_FORMAT "%s", hash, entry->d_name + HASH_LENGTH);
        if (linkat(dirfd(folder), entry->d_name, dirfd(folder), name, 0) != 0)
            report(errno);
    }
    closedir(folder);
}
