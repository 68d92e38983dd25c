/* Mesa's name for the GPU tracing API. Here u_trace_context_init() takes the callbacks of any Mesa
 * since 24.3, and the compiler still rejects a callback that has none of their signatures.
 *
 * Code that names the callbacks' types defines these first, as utrace-use-in-mesa does:
 *   U_TRACE_MESA_RECORD_TS_VOID    u_trace_record_ts returns nothing (Mesa 26.1 and older)
 *   U_TRACE_MESA_READ_TS_NO_FLAGS  u_trace_read_ts has no `flags` (Mesa 25.0 and older)
 */
#ifndef UTRACE_MESA_U_TRACE_H
#define UTRACE_MESA_U_TRACE_H

#include <stdio.h>

#include <utrace/gpu.h>

#include "u_tree.h"

#if U_TRACE_IN_MESA_
#include "util/u_queue.h"
#endif

#ifdef __cplusplus

/* The older form is a template, so that NULL is not ambiguous. Its body checks the signature. */
extern "C++" {
struct u_trace_record_ts_argument_ : u_trace_any_record_ts {
    u_trace_record_ts_argument_(u_trace_record_ts callback)
        : u_trace_any_record_ts{callback, nullptr}
    {
    }
    template <typename Result, typename... Parameters>
    u_trace_record_ts_argument_(Result (*callback)(Parameters...))
        : u_trace_any_record_ts{nullptr, callback}
    {
    }
};

struct u_trace_read_ts_argument_ : u_trace_any_read_ts {
    u_trace_read_ts_argument_(u_trace_read_ts callback) : u_trace_any_read_ts{callback, nullptr}
    {
    }
    template <typename Result, typename... Parameters>
    u_trace_read_ts_argument_(Result (*callback)(Parameters...))
        : u_trace_any_read_ts{nullptr, callback}
    {
    }
};

/* Whatever converts to the current form, such as a lambda, matches the plain function better. */
template <typename = void>
inline void
u_trace_context_init(struct u_trace_context *utctx, void *pctx, uint32_t timestamp_size_bytes,
                     uint32_t max_indirect_size_bytes, u_trace_create_buffer create_buffer,
                     u_trace_delete_buffer delete_buffer, u_trace_record_ts_argument_ record_ts,
                     u_trace_read_ts_argument_ read_ts, u_trace_capture_data capture_data,
                     u_trace_get_data get_data, u_trace_delete_flush_data delete_flush_data)
{
    u_trace_context_init_any(utctx, pctx, timestamp_size_bytes, max_indirect_size_bytes,
                             create_buffer, delete_buffer, record_ts, read_ts, capture_data,
                             get_data, delete_flush_data);
}
}

#else

/* `callback` where it has `type` and NULL where it does not, or the reverse. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses */
#define U_TRACE_IF_TYPE_(callback, type) _Generic((callback), type : (callback), default : NULL)
#define U_TRACE_UNLESS_TYPE_(callback, type) _Generic((callback), type : NULL, default : (callback))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The extra step lets one macro of the caller's stand for several arguments. */
#define u_trace_context_init(...) U_TRACE_CONTEXT_INIT_(__VA_ARGS__)
#define U_TRACE_CONTEXT_INIT_(utctx, pctx, timestamp_size_bytes, max_indirect_size_bytes,         \
                              create_buffer, delete_buffer, record_ts, read_ts, ...)              \
    __extension__ u_trace_context_init_any(                                                       \
        utctx, pctx, timestamp_size_bytes, max_indirect_size_bytes, create_buffer, delete_buffer, \
        (struct u_trace_any_record_ts){U_TRACE_UNLESS_TYPE_(record_ts, u_trace_record_ts_void),   \
                                       U_TRACE_IF_TYPE_(record_ts, u_trace_record_ts_void)},      \
        (struct u_trace_any_read_ts){U_TRACE_UNLESS_TYPE_(read_ts, u_trace_read_ts_no_flags),     \
                                     U_TRACE_IF_TYPE_(read_ts, u_trace_read_ts_no_flags)},        \
        __VA_ARGS__)

#endif

#ifdef U_TRACE_MESA_RECORD_TS_VOID
#define u_trace_record_ts u_trace_record_ts_void
#endif
#ifdef U_TRACE_MESA_READ_TS_NO_FLAGS
#define u_trace_read_ts u_trace_read_ts_no_flags
#endif

#endif
