/* Linkage of the public declarations. Programs include the other headers, not this one. */
#ifndef UTRACE_API_H
#define UTRACE_API_H

#define U_TRACE_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define U_TRACE_BEGIN_DECLS extern "C" {
#define U_TRACE_END_DECLS }
#else
#define U_TRACE_BEGIN_DECLS
#define U_TRACE_END_DECLS
#endif

#endif
