/* What the public headers share. Programs include the others, not this one. */
#ifndef UTRACE_API_H
#define UTRACE_API_H

#include <stdint.h>

#define U_TRACE_API __attribute__((visibility("default")))

/* For what is called with every event: saves the jump through the procedure linkage table. */
#if __has_attribute(noplt)
#define U_TRACE_HOT_API U_TRACE_API __attribute__((noplt))
#else
#define U_TRACE_HOT_API U_TRACE_API
#endif

#ifdef __cplusplus
#define U_TRACE_BEGIN_DECLS extern "C" {
#define U_TRACE_END_DECLS }
#define U_TRACE_NULL_ nullptr
#define U_TRACE_CAST_(type, value) static_cast<type>(value)
#define U_TRACE_REINTERPRET_(type, value) reinterpret_cast<type>(value)
#define U_TRACE_INLINE_ inline __attribute__((always_inline))
#else
#define U_TRACE_BEGIN_DECLS
#define U_TRACE_END_DECLS
#define U_TRACE_NULL_ ((void *)0)
#define U_TRACE_CAST_(type, value) ((type)(value))
#define U_TRACE_REINTERPRET_(type, value) ((type)(value))
/* Not static, because a C99 inline function may not call a static one. It never gets a symbol. */
#define U_TRACE_INLINE_ extern inline __attribute__((always_inline, gnu_inline))
#endif

/* Starts to move a cache line to this core. Any address is allowed. */
U_TRACE_INLINE_ void u_trace_prefetch_to_write_(uintptr_t address)
{
#ifdef __x86_64__
    /* Unless the compiler is given -mprfchw, the builtin only prefetches for reading. */
    __asm__("{prefetchw (%0)|prefetchw [%0]}" : : "r"(address));
#else
    __builtin_prefetch(U_TRACE_REINTERPRET_(const void *, address), 1);
#endif
}

#endif
