#include "find_command.h"

static int compare(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return (unsigned char)*a - (unsigned char)*b;
}

enum ut_gl_command ut_gl_find_command(const char *name)
{
    if (!name || (name[0] != 'g' && name[0] != 'e'))
        return UT_GL_COMMAND_COUNT;
    for (unsigned low = 0, high = UT_GL_COMMAND_COUNT; low < high;) {
        const unsigned middle = (low + high) / 2;
        const int order = compare(name, ut_gl_command_names[middle]);
        if (order == 0)
            return middle;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return UT_GL_COMMAND_COUNT;
}
