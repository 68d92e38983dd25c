#include "read/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "read/bounds.h"

/* Small enough to stay in the cache between the kernel's copy and the parser. */
#define READ_SIZE (UT_MIB / 4)
#define COMPRESSED_READ_SIZE ((unsigned)UT_MIB / 16)

bool ut_input_open(struct ut_input *input, const char *path,
                   void (*progress)(uint64_t done, uint64_t total))
{
    bool is_stdin = strcmp(path, "-") == 0;
    *input = (struct ut_input){
        .at = "",
        .name = is_stdin ? "standard input" : path,
        .progress = progress,
    };
    input->end = input->at;

    int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return ut_input_fail(input, "%s", strerror(errno));
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        input->file_size = (uint64_t)status.st_size;

    input->file = gzdopen(fd, "r");
    if (!input->file) {
        close(fd);
        return ut_input_out_of_memory(input);
    }
    gzbuffer(input->file, COMPRESSED_READ_SIZE);
    return true;
}

void ut_input_close(struct ut_input *input)
{
    if (input->file)
        gzclose(input->file);
    ut_bytes_fini(&input->window);
}

void ut_input_skip_preamble(struct ut_input *input, size_t size)
{
    for (; size; size--)
        input->preamble_lines += *input->at++ == '\n';
}

static void note_end(struct ut_input *input)
{
    int system_error = errno, error;
    uint64_t offset = input->window_offset + input->window.size;
    gzerror(input->file, &error);
    if (error == Z_BUF_ERROR)
        ut_input_cut_short(input, "byte", offset);
    else if (error == Z_ERRNO)
        ut_input_fail(input, "%s", strerror(system_error));
    else if (error == Z_MEM_ERROR)
        ut_input_out_of_memory(input);
    else if (error != Z_OK)
        ut_input_fail(input, "the gzip data is damaged after uncompressed byte %" PRIu64, offset);
    input->ended = true;
}

static void read_more(struct ut_input *input, size_t size)
{
    struct ut_bytes *window = &input->window;
    size_t kept = ut_input_available(input);
    if (kept)
        memmove(window->data, input->at, kept);
    input->window_offset += window->size - kept;
    window->size = kept;

    char *room = ut_bytes_room(window, size);
    if (!room) {
        ut_input_out_of_memory(input);
        return;
    }
    int count = gzread(input->file, room, (unsigned)size);
    window->size += (size_t)UT_MAX(count, 0);
    input->at = window->data;
    input->end = window->data + window->size;
    if (count < (int)size)
        note_end(input);
}

bool ut_input_fill(struct ut_input *input, size_t size)
{
    size_t available = ut_input_available(input);
    if (available < size && !input->ended) {
        read_more(input, UT_MAX(size - available, READ_SIZE));
        if (input->progress) {
            z_off_t done = input->file_size ? gzoffset(input->file) : gztell(input->file);
            input->progress((uint64_t)UT_MAX(done, 0), input->file_size);
        }
    }
    return !input->failed && ut_input_available(input) >= size;
}

bool ut_input_fail(struct ut_input *input, const char *format, ...)
{
    if (!input->failed) {
        char cause[512];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(cause, sizeof(cause), format, arguments);
        va_end(arguments);
        ut_log("%s: %s", input->name, cause);
    }
    input->failed = input->ended = true;
    return false;
}

bool ut_input_out_of_memory(struct ut_input *input)
{
    return ut_input_fail(input, "out of memory");
}

void ut_input_cut_short(struct ut_input *input, const char *unit, uint64_t place)
{
    if (!input->truncated && !input->failed)
        ut_log("%s: warning: the trace is cut short at %s %" PRIu64 "; what is whole was read",
               input->name, unit, place);
    input->truncated = true;
}
