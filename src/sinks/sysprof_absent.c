/* For a build without sysprof-capture. */
#include "sinks/sysprof.h"

struct ut_sink *ut_sysprof_sink_create(void)
{
    return NULL;
}

bool ut_sysprof_is_watching(void)
{
    return false;
}

void ut_sysprof_mark(uint64_t start_ns, uint64_t duration_ns, const char *group,
                     struct ut_text name)
{
    (void)start_ns;
    (void)duration_ns;
    (void)group;
    (void)name;
}
