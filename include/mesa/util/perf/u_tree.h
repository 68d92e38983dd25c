/* Tells whether these headers are being compiled inside Mesa's own source tree. There they also
 * bring in the utility headers that Mesa's do, which drivers rely on. */
#ifndef UTRACE_MESA_U_TREE_H
#define UTRACE_MESA_U_TREE_H

#if __has_include("util/u_queue.h") && __has_include("util/u_atomic.h") && \
                                                     __has_include("util/detect_os.h")
#define U_TRACE_IN_MESA_ 1
#include "util/detect_os.h"
#include "util/macros.h"
#include "util/u_atomic.h"
#else
#define U_TRACE_IN_MESA_ 0
#endif

#endif
