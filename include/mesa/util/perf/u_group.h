/* <utrace/cpu.h>, with Mesa's name for the sysprof group and the gpuvis prefix. */
#ifndef UTRACE_MESA_U_GROUP_H
#define UTRACE_MESA_U_GROUP_H

#include <utrace/cpu.h>

#undef U_TRACE_DEFAULT_GROUP
#define U_TRACE_DEFAULT_GROUP "Mesa"

#endif
