#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/keep_errno.h"

enum {
    MAX_MESSAGE = 4096,
    TIMEOUT_MS = 500
};

/* Messages quote names that the program chose, and control characters in those could command a
 * terminal. */
static void replace_controls(unsigned char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if ((text[i] < 0x20 && text[i] != '\n') || text[i] == 0x7f)
            text[i] = '?';
        else if (text[i] == 0xc2 && i + 1 < size && text[i + 1] >= 0x80 && text[i + 1] < 0xa0)
            text[i] = text[i + 1] = '?';
    }
}

void ut_log(const char *format, ...)
{
    UT_KEEP_ERRNO;
    char line[MAX_MESSAGE] = "utrace: ";
    size_t size = strlen(line);

    va_list args;
    va_start(args, format);
    int length = vsnprintf(line + size, sizeof(line) - size, format, args);
    va_end(args);
    size = UT_MIN(size + (size_t)UT_MAX(length, 0), sizeof(line) - 1);

    replace_controls((unsigned char *)line, size);
    line[size++] = '\n';
    ut_write_quietly(STDERR_FILENO, line, size, TIMEOUT_MS);
}
