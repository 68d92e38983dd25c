#include "sinks/sysprof_mark.h"

#include <stdio.h>
#include <stdlib.h>

#include <utrace/cpu.h>

bool ut_sysprof_is_watching(void)
{
    return UT_HAVE_SYSPROF && secure_getenv("SYSPROF_CONTROL_FD");
}

#if UT_HAVE_SYSPROF
#include <sysprof-capture.h>

void ut_sysprof_mark(uint64_t start_ns, uint64_t duration_ns, const char *group,
                     struct ut_text name)
{
    char text[U_TRACE_MAX_NAME + 1];
    snprintf(text, sizeof(text), "%.*s", (int)name.size, name.data);
    bool is_cut = name.size >= sizeof(((SysprofCaptureMark *)0)->name);
    sysprof_collector_mark((int64_t)start_ns, (int64_t)duration_ns, group, text,
                           is_cut ? text : NULL);
}
#else
void ut_sysprof_mark(uint64_t start_ns, uint64_t duration_ns, const char *group,
                     struct ut_text name)
{
    (void)start_ns, (void)duration_ns, (void)group, (void)name;
}
#endif
