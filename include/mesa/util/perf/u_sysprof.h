/* Mesa's names for the sysprof calls of <utrace/cpu.h>. */
#ifndef UTRACE_MESA_U_SYSPROF_H
#define UTRACE_MESA_U_SYSPROF_H

#include "u_group.h"

#define util_sysprof_begin u_trace_sysprof_begin
#define util_sysprof_end u_trace_sysprof_end

#endif
