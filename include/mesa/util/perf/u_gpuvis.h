/* Mesa's names for the gpuvis calls of <utrace/cpu.h>. */
#ifndef UTRACE_MESA_U_GPUVIS_H
#define UTRACE_MESA_U_GPUVIS_H

#include "u_group.h"

#define util_gpuvis_init u_trace_gpuvis_init
#define util_gpuvis_begin u_trace_gpuvis_begin
#define util_gpuvis_end u_trace_gpuvis_end

#endif
