#include "top/program_output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "analysis/memory.h"
#include "base/log.h"

#define BLOCK_SIZE 16384

/* A program that prints without end must not starve the screen. */
#define MAX_READS 64

#define ESCAPE '\033'

static bool open_pseudo_terminal(struct ut_program_output *output)
{
    output->reader_fd = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    if (output->reader_fd < 0 || unlockpt(output->reader_fd) != 0)
        return false;
    output->program_fd = open(ptsname(output->reader_fd), O_RDWR | O_NOCTTY | O_CLOEXEC);
    struct termios modes;
    if (output->program_fd < 0 || tcgetattr(output->program_fd, &modes) != 0)
        return false;
    /* The real terminal adds the carriage returns, when the output is printed. */
    modes.c_oflag &= ~(tcflag_t)OPOST;
    ut_program_output_follow_size(output);
    return tcsetattr(output->program_fd, TCSANOW, &modes) == 0;
}

bool ut_program_output_open(struct ut_program_output *output)
{
    *output = (struct ut_program_output){.reader_fd = -1, .program_fd = -1, .file_fd = -1};
    if (!open_pseudo_terminal(output)) {
        ut_log("cannot make a terminal for the program's output: %s", strerror(errno));
        return false;
    }
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder)
        folder = "/tmp";
    snprintf(output->path, sizeof(output->path), "%s/utrace-output-XXXXXX", folder);
    output->file_fd = mkostemp(output->path, O_CLOEXEC | O_APPEND);
    if (output->file_fd < 0)
        ut_log("cannot keep the program's output in %s: %s", folder, strerror(errno));
    return output->file_fd >= 0;
}

void ut_program_output_follow_size(const struct ut_program_output *output)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        ioctl(output->reader_fd, TIOCSWINSZ, &size);
}

/* Returns how much was written. */
static size_t write_all(int fd, struct ut_text text)
{
    size_t done = 0;
    for (ssize_t size; done < text.size; done += (size_t)size) {
        size = TEMP_FAILURE_RETRY(write(fd, text.data + done, text.size - done));
        if (size <= 0)
            break;
    }
    return done;
}

void ut_program_output_add(struct ut_program_output *output, struct ut_text text)
{
    if (text.size)
        output->is_mid_line = text.data[text.size - 1] != '\n';
    if (output->file_fd < 0) {
        write_all(STDOUT_FILENO, text);
        return;
    }
    const size_t kept = write_all(output->file_fd, text);
    output->size += kept;
    output->lost += text.size - kept;
}

bool ut_program_output_read(struct ut_program_output *output)
{
    char block[BLOCK_SIZE];
    int reads = 0;
    for (ssize_t size;
         reads < MAX_READS && (size = read(output->reader_fd, block, sizeof(block))) > 0; reads++)
        ut_program_output_add(output, (struct ut_text){block, (size_t)size});
    return reads > 0;
}

/* Returns the last byte of the escape sequence that starts at `at`, by the grammar of ECMA-48. */
static const char *skip_sequence(const char *at, const char *end)
{
    if (++at == end)
        return at - 1;
    if (*at == '[') {
        while (at + 1 < end && at[1] >= ' ' && at[1] < '@')
            at++;
        return UT_MIN(at + 1, end - 1);
    }
    if (*at == ']') {
        while (at + 1 < end && *at != '\a' && at[1] != ESCAPE && at[1] != '\n')
            at++;
        return at;
    }
    while (at + 1 < end && *at >= ' ' && *at < '0')
        at++;
    return at;
}

static void append_plain_lines(struct ut_bytes *lines, const char *at, const char *end)
{
    size_t line_start = 0;
    bool overwrites = false;
    for (; at < end; at++) {
        if (*at == ESCAPE) {
            at = skip_sequence(at, end);
        } else if (*at == '\r') {
            overwrites = true;
        } else {
            if (overwrites && *at != '\n')
                lines->size = line_start;
            overwrites = false;
            ut_bytes_append(lines, *at == '\t' ? "    " : at, *at == '\t' ? 4 : 1);
            if (*at == '\n')
                line_start = lines->size;
        }
    }
    if (lines->size > line_start)
        ut_bytes_append(lines, "\n", 1);
}

void ut_program_output_tail(const struct ut_program_output *output, size_t size,
                            struct ut_bytes *lines)
{
    ut_bytes_clear(lines);
    const uint64_t offset = output->size - UT_MIN(output->size, size);
    char *tail = ut_must(malloc(size));
    const ssize_t got = pread(output->file_fd, tail, size, (off_t)offset);
    if (got > 0) {
        /* The first line is cut, so it is left out unless it is the only one. */
        const char *first_end = offset ? memchr(tail, '\n', (size_t)got - 1) : NULL;
        append_plain_lines(lines, first_end ? first_end + 1 : tail, tail + got);
    }
    free(tail);
}

void ut_program_output_release(struct ut_program_output *output)
{
    if (output->file_fd < 0)
        return;
    char block[BLOCK_SIZE];
    uint64_t offset = 0;
    for (ssize_t size; (size = pread(output->file_fd, block, sizeof(block), (off_t)offset)) > 0;
         offset += (uint64_t)size) {
        if (write_all(STDOUT_FILENO, (struct ut_text){block, (size_t)size}) != (size_t)size)
            return;
    }
    if (!isatty(STDOUT_FILENO))
        return;
    close(output->file_fd);
    output->file_fd = -1;
    unlink(output->path);
    if (output->lost)
        ut_log("%" PRIu64 " bytes of the program's output are lost, since %s could not be written",
               output->lost, output->path);
}

void ut_program_output_close(struct ut_program_output *output)
{
    ut_program_output_read(output);
    if (output->is_mid_line)
        ut_program_output_add(output, UT_TEXT("\n"));
    ut_program_output_release(output);
    if (output->file_fd >= 0) {
        close(output->file_fd);
        if (!output->size)
            unlink(output->path);
    }
    close(output->reader_fd);
    close(output->program_fd);
}
