#include "convert/replacement.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file_name.h"
#include "base/log.h"

static char final_path[PATH_MAX], temporary_path[PATH_MAX];
static volatile sig_atomic_t has_temporary;

void ut_replacement_discard(void)
{
    if (has_temporary)
        unlink(temporary_path);
    has_temporary = false;
}

static void discard_and_die(int number)
{
    ut_replacement_discard();
    signal(number, SIG_DFL);
    raise(number);
}

static void discard_on_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE};
    for (size_t i = 0; i < UT_COUNT(numbers); i++) {
        if (signal(numbers[i], discard_and_die) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
    }
}

static mode_t default_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* The output compresses by its name, so the temporary one ends alike. */
static bool make_temporary(const char *path, mode_t mode)
{
    const char *suffix = ut_file_name_is_gzip(path) ? ".gz" : "";
    if (!realpath(path, final_path))
        snprintf(final_path, sizeof(final_path), "%s", path);
    int folder_size = (int)(basename(final_path) - final_path);
    if (snprintf(temporary_path, sizeof(temporary_path), "%.*sutrace-convert-XXXXXX%s", folder_size,
                 final_path, suffix) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    discard_on_signals();
    int fd = mkstemps(temporary_path, (int)strlen(suffix));
    if (fd < 0)
        return false;
    has_temporary = true;
    fchmod(fd, mode); /* some file systems have no modes */
    close(fd);
    return true;
}

const char *ut_replacement_begin(const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return path;
    bool may_write = exists ? access(path, W_OK) == 0 : errno == ENOENT;
    if (may_write && make_temporary(path, exists ? status.st_mode & 0777 : default_mode()))
        return temporary_path;
    ut_log("cannot write %s: %s", path, strerror(errno));
    return NULL;
}

bool ut_replacement_commit(void)
{
    if (has_temporary && rename(temporary_path, final_path) != 0) {
        ut_log("cannot write %s: %s", final_path, strerror(errno));
        ut_replacement_discard();
        return false;
    }
    has_temporary = false;
    return true;
}
