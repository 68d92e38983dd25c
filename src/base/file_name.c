#include "base/file_name.h"

#include <stdio.h>
#include <unistd.h>

static const char gzip_extension[] = ".gz";

void ut_file_name_expand(struct ut_bytes *name, const char *pattern, unsigned instance)
{
    ut_bytes_printf(name, "%s", "");
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '%' && (at[1] == 'p' || at[1] == 'i'))
            ut_bytes_printf(name, "%u", *++at == 'p' ? (unsigned)getpid() : instance);
        else
            ut_bytes_printf(name, "%c", at[0] == '%' && at[1] == '%' ? *++at : *at);
    }
}

bool ut_file_name_in_folder(char result[PATH_MAX], const char *folder, const char *name,
                            bool is_pattern)
{
    size_t size = 0;
    for (const char *at = name[0] == '/' ? "" : folder; *at && size < PATH_MAX - 3; at++) {
        if (*at == '%' && is_pattern)
            result[size++] = '%';
        result[size++] = *at;
    }
    if (size && result[size - 1] != '/')
        result[size++] = '/';
    return (size_t)snprintf(result + size, PATH_MAX - size, "%s", name) < PATH_MAX - size - 2;
}

void ut_file_name_number(struct ut_bytes *name, const char *path, unsigned number)
{
    const char *base = basename(path);
    const char *end =
        base + strlen(base) - (ut_file_name_is_gzip(base) ? strlen(gzip_extension) : 0);
    const char *dot = memrchr(base, '.', (size_t)(end - base));
    const char *extensions = dot && dot != base ? dot : end;
    ut_bytes_printf(name, "%.*s.%u%s", (int)(extensions - path), path, number, extensions);
}

bool ut_file_name_is_gzip(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcmp(dot, gzip_extension) == 0;
}
