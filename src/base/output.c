#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file_name.h"
#include "base/gzip.h"
#include "base/keep_errno.h"
#include "base/log.h"
#include "base/standard_streams.h"

enum {
    MAX_ENDING = 16,
    TIMEOUT_MS = 5000,
    MAX_RENAMES = 8,
    READER_TRIES = 100,
    READER_PAUSE_US = 10000
};

/* Without O_NONBLOCK, opening a FIFO that nobody reads would wait for ever. */
#define OPEN_FLAGS (O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)

struct ut_output {
    struct ut_descriptor descriptor;
    struct ut_bytes path;
    struct ut_gzip *gzip;
    char ending[MAX_ENDING]; /* follows the last whole write, and makes the file valid for now */
    size_t ending_size;
    char real_path[PATH_MAX]; /* for opening it again after the program has changed directory */
    off_t size;               /* of the writes that were whole */
    pid_t owner;
    int error;
    bool is_stdout, is_new, is_untouched, shows_failure;
};

static int open_path(struct ut_output *output)
{
    int fd = open(output->path.data, OPEN_FLAGS | O_CREAT | O_EXCL, 0666);
    output->is_new = fd >= 0;
    if (fd < 0 && errno == EEXIST)
        fd = open(output->path.data, OPEN_FLAGS | O_CREAT, 0666);
    /* A FIFO's reader is often started at the same moment. */
    for (int i = 0; fd < 0 && errno == ENXIO && i < READER_TRIES; i++) {
        usleep(READER_PAUSE_US);
        fd = open(output->path.data, OPEN_FLAGS);
    }
    return ut_descriptor_adopt(&output->descriptor, fd) ? 0 : -errno;
}

/* A writer holds a lock on its file, which the kernel releases when the process ends. */
static bool is_held_by_another(const struct ut_output *output)
{
    return output->descriptor.is_file && flock(output->descriptor.fd, LOCK_EX | LOCK_NB) != 0 &&
           errno == EWOULDBLOCK;
}

static void add_pid(struct ut_output *output)
{
    struct ut_bytes numbered = {0};
    ut_file_name_number(&numbered, output->path.data, (unsigned)output->owner);
    ut_bytes_fini(&output->path);
    output->path = numbered;
}

static int claim(struct ut_output *output, const char *pattern, bool beside)
{
    for (int renames = 0; renames < MAX_RENAMES; renames++) {
        if (output->path.failed)
            return -ENOMEM;
        int error = beside ? 0 : open_path(output);
        if (error)
            return error;
        if (!beside && !is_held_by_another(output)) {
            if (renames)
                ut_log("%s belongs to another writer; writing %s", pattern, output->path.data);
            return 0;
        }
        beside = false;
        ut_descriptor_close(&output->descriptor);
        add_pid(output);
    }
    return -EBUSY;
}

static int empty_file(struct ut_output *output)
{
    output->is_untouched = false;
    return output->descriptor.is_file && ftruncate(output->descriptor.fd, 0) != 0 ? -errno : 0;
}

static int open_file(struct ut_output *output, const char *pattern, unsigned instance,
                     unsigned flags)
{
    if (ut_file_name_is_gzip(pattern) && !(output->gzip = ut_gzip_create()))
        return -errno;
    ut_file_name_expand(&output->path, pattern, instance);
    int error = claim(output, pattern, (flags & UT_OUTPUT_BESIDE) && !strstr(pattern, "%p"));
    if (error)
        return error;
    if (!realpath(output->path.data, output->real_path))
        output->real_path[0] = '\0';
    output->is_untouched = true;
    return flags & UT_OUTPUT_KEEP_UNTIL_WRITTEN ? 0 : empty_file(output);
}

static void destroy(struct ut_output *output)
{
    ut_descriptor_close(&output->descriptor);
    ut_bytes_fini(&output->path);
    ut_gzip_destroy(output->gzip);
    free(output);
}

static const char *describe(int error)
{
    switch (error) {
    case -ETIMEDOUT:
        return "its reader has stopped reading";
    case -ENXIO:
        return "nobody is reading it";
    case -EBADF:
        return "the program closed it";
    case -ENOTSUP:
        return UT_HAVE_ZLIB ? strerror(-error) : "this build has no zlib";
    default:
        return strerror(-error);
    }
}

struct ut_output *ut_output_open_with(const char *pattern, unsigned instance, unsigned flags)
{
    struct ut_output *output = calloc(1, sizeof(*output));
    int error = -ENOMEM;
    if (output) {
        output->descriptor.fd = -1;
        output->owner = getpid();
        output->is_stdout = !pattern;
        output->shows_failure = flags & UT_OUTPUT_SHOWS_FAILURE;
        error = pattern ? open_file(output, pattern, instance, flags) : 0;
        if (!error)
            return output;
        destroy(output);
    }
    ut_log("cannot write %s: %s", pattern ? pattern : "standard output", describe(error));
    errno = -error;
    return NULL;
}

struct ut_output *ut_output_open(const char *pattern, unsigned instance)
{
    return ut_output_open_with(pattern, instance, 0);
}

/* Some programs close every descriptor; a file can be opened again, and the trace goes on. */
static int reopen(struct ut_output *output)
{
    struct ut_descriptor lost = output->descriptor;
    if (!lost.is_file ||
        !ut_descriptor_adopt(&output->descriptor, open(output->real_path, OPEN_FLAGS)))
        return -EBADF;
    bool usable = output->descriptor.inode == lost.inode && !is_held_by_another(output) &&
                  lseek(output->descriptor.fd, 0, SEEK_END) >= output->size;
    return usable ? 0 : -EBADF;
}

static int write_stdout(const void *data, size_t size)
{
    struct stat status;
    if (!ut_stdout_is_usable() || fstat(STDOUT_FILENO, &status) != 0)
        return -EBADF;
    bool has_reader = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || isatty(STDOUT_FILENO);
    return ut_write_quietly(STDOUT_FILENO, data, size, has_reader ? TIMEOUT_MS : UT_NEVER_WAITS);
}

static int write_at_end(const struct ut_output *output, const void *data, size_t size)
{
    if (lseek(output->descriptor.fd, output->size, SEEK_SET) < 0)
        return -errno;
    return ut_write_quietly(output->descriptor.fd, data, size, UT_NEVER_WAITS);
}

/* Takes back a write that failed. */
static void end_after_failure(struct ut_output *output)
{
    if (!ut_descriptor_is_ours(&output->descriptor) ||
        ftruncate(output->descriptor.fd, output->size) != 0)
        return;
    if (!output->shows_failure) {
        write_at_end(output, output->ending, output->ending_size);
    } else if (!output->gzip && output->size && write_at_end(output, "", 1) != 0) {
        output->size--; /* there is no room even for one byte */
        write_at_end(output, "", 1);
    }
}

static int write_file(struct ut_output *output, struct ut_text block)
{
    int error = ut_descriptor_is_ours(&output->descriptor) ? 0 : reopen(output);
    if (!error && output->is_untouched)
        error = empty_file(output);
    if (error)
        return error;

    error = write_at_end(output, block.data, block.size);
    if (error)
        end_after_failure(output);
    return error;
}

static int write_stream(const struct ut_output *output, const void *data, size_t size)
{
    return ut_descriptor_is_ours(&output->descriptor)
               ? ut_write_quietly(output->descriptor.fd, data, size, TIMEOUT_MS)
               : -EBADF;
}

/* The block's last `ending_size` bytes are a trailer. In a file, the next block overwrites them. A
 * pipe gets only the last trailer, when it is closed. */
static int write_block(struct ut_output *output, struct ut_text block, size_t ending_size)
{
    size_t size = block.size - ending_size;
    bool is_file = output->descriptor.is_file;
    int error = is_file ? write_file(output, block) : write_stream(output, block.data, size);
    /* The program closed it between our check and our write. */
    if (error == -EBADF && is_file)
        error = write_file(output, block);
    if (!error) {
        output->size += (off_t)size;
        output->ending_size = ending_size;
        memcpy(output->ending, block.data + size, ending_size);
    }
    return error;
}

static int note_failure(struct ut_output *output, int error)
{
    if (error)
        ut_log("cannot write %s: %s; the trace ends here", ut_output_path(output), describe(error));
    return output->error = error;
}

int ut_output_write(struct ut_output *output, const void *data, size_t size)
{
    UT_KEEP_ERRNO;
    if (output->error || size == 0)
        return output->error;
    if (output->is_stdout)
        return note_failure(output, write_stdout(data, size));
    if (!output->gzip)
        return note_failure(output, write_block(output, (struct ut_text){data, size}, 0));
    struct ut_text piece = ut_gzip_compress(output->gzip, data, size);
    return note_failure(output,
                        piece.size ? write_block(output, piece, UT_GZIP_END_SIZE) : -ENOMEM);
}

bool ut_output_write_trailer(struct ut_output *output, const void *data, size_t size)
{
    UT_KEEP_ERRNO;
    if (output->error || !output->descriptor.is_file || output->gzip || size > MAX_ENDING)
        return false;
    return note_failure(output, write_block(output, (struct ut_text){data, size}, size)) == 0;
}

void ut_output_cancel(struct ut_output *output)
{
    output->error = -ECANCELED;
}

void ut_output_forget(struct ut_output *output)
{
    ut_descriptor_close(&output->descriptor);
}

const char *ut_output_path(const struct ut_output *output)
{
    return output->is_stdout ? "standard output" : output->path.data;
}

int ut_output_close(struct ut_output *output)
{
    UT_KEEP_ERRNO;
    if (!output)
        return 0;
    bool is_owner = output->owner == getpid();
    if (is_owner && output->is_untouched && output->is_new)
        unlink(output->real_path);
    if (is_owner && !output->error && !output->descriptor.is_file && output->ending_size)
        note_failure(output, write_stream(output, output->ending, output->ending_size));
    int error = output->error;
    destroy(output);
    return error;
}
