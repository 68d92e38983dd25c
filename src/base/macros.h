/* Small macros that every folder uses. */
#pragma once

#include <stddef.h>

#define UT_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define UT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define UT_MAX(a, b) ((a) > (b) ? (a) : (b))
#define UT_ALIGN(size, to) (((size) + (to)-1) / (to) * (to))
#define UT_CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define UT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define UT_ALWAYS_INLINE static inline __attribute__((always_inline))
#define UT_PRINTF(format_index, first_index) \
    __attribute__((format(printf, format_index, first_index)))

/* Interposers may call the private functions that are declared between these two, in the shared
 * library. src/private_exports.py says how. */
#define UT_BEGIN_SHARED _Pragma("GCC visibility push(default)")
#define UT_END_SHARED _Pragma("GCC visibility pop")
