/* Mesa's names for the gpuvis calls of <utrace/cpu.h>. */
#ifndef UTRACE_MESA_U_GPUVIS_H
#define UTRACE_MESA_U_GPUVIS_H

#include "u_group.h"
#include "u_tree.h"

/* Drivers call this in every process, so inside Mesa it opens tracefs only with -Dgpuvis=true. */
#if U_TRACE_IN_MESA_ && !defined(HAVE_GPUVIS)
#define util_gpuvis_init() ((void)0)
#else
#define util_gpuvis_init u_trace_gpuvis_init
#endif

#define util_gpuvis_begin u_trace_gpuvis_begin
#define util_gpuvis_end u_trace_gpuvis_end

#endif
