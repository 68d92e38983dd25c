/* Scopes with a role and typed arguments. The thread copies values, and the drain does the rest. */
#pragma once

#include <stdarg.h>

#include "cpu/call_site.h"

/* Opens a scope and returns its token. `site` may be NULL. `name` is a format for `format_args`,
 * or a plain name where that is NULL. */
uint32_t ut_typed_scope_open(const struct ut_call_site *site, const char *group,
                             const struct ut_call_args *call, const char *name,
                             va_list *format_args);
