/* Scopes with a role and typed arguments. The thread copies values, and the drain does the rest. */
#pragma once

#include <stdarg.h>

#include "capture/writer.h"
#include "cpu/call_site.h"
#include "model/event.h"

/* Opens a scope and returns its token. `site` may be NULL. `name` is a format for `format_args`,
 * or a plain name where that is NULL. */
uint64_t ut_typed_scope_open(struct ut_scope *scope, const struct ut_call_site *site,
                             const char *group, const struct ut_call_args *call, const char *name,
                             va_list *format_args);

/* The same call as an event without a type or a track. Its name is formatted now, into `text`. */
struct ut_event ut_typed_event(const char *group, const struct ut_call_args *call, const char *name,
                               va_list *format_args, char text[U_TRACE_MAX_NAME + 1]);
