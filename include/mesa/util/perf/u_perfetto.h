/* u_perfetto_api.h, and for a driver with a data source of its own, the Perfetto SDK. */
#ifndef UTRACE_MESA_U_PERFETTO_H
#define UTRACE_MESA_U_PERFETTO_H

#include "u_perfetto_api.h"

#if defined(HAVE_PERFETTO) && defined(__cplusplus) && __has_include(<perfetto.h>)
extern "C++" {
#include <perfetto.h>
}
#endif

#endif
