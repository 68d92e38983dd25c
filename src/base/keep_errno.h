/* The traced program must never see errno change under it. */
#pragma once

#include <errno.h>

static inline void ut_restore_errno(const int *saved)
{
    errno = *saved;
}

/* A declaration: errno gets its present value back when the enclosing block ends. */
#define UT_KEEP_ERRNO \
    const int kept_errno __attribute__((cleanup(ut_restore_errno), unused)) = errno
