/* CPU scopes, counters and marks. See docs/cpu.md.
 *
 * Any thread may use all of this at any time, with no call to set it up; docs/cpu-reference.md says
 * when a signal handler may. Nothing here fails, blocks or changes errno: an event that does not
 * fit is dropped and counted. Strings are copied, up to U_TRACE_MAX_NAME bytes. While nothing
 * records, a macro evaluates no argument but its condition.
 *
 * Define before including:
 *   U_TRACE_DISABLE  compiles all of it to nothing, so that the library need not be linked
 *   U_TRACE_GROUP    a string literal: the project's sysprof group and gpuvis prefix
 */
#ifndef UTRACE_CPU_H
#define UTRACE_CPU_H

#include <stdbool.h>
#include <stdint.h>

#include <utrace/api.h>
#include <utrace/args.h>

#define U_TRACE_MAX_NAME 4095
#define U_TRACE_MAX_FIBER_NAME 48

/* Scopes that share a flow are linked by arrows. Zero it; its first traced scope fills it in. One
 * thread at a time may use a flow whose id is still 0. */
struct u_trace_flow {
    uint64_t id;
    int64_t start_time; /* CLOCK_MONOTONIC, in nanoseconds */
};

#include <utrace/cpu_inline.h>

/* Each scope macro is one declaration. The scope ends with its block, also where a fiber or a
 * coroutine has moved to another thread by then. One whose end is skipped, as by longjmp(), is
 * closed by the scope around it and marked as abandoned. */

/* (format, ...): a printf format, which need not be a literal, and up to 32 arguments. */
#define U_TRACE_SCOPE(...) U_TRACE_SCOPE_IF(true, __VA_ARGS__)
#define U_TRACE_FUNC() U_TRACE_FUNC_IF(true)
#define U_TRACE_SCOPE_FLOW(name, flow) U_TRACE_SCOPE_FLOW_IF(true, name, flow)
#define U_TRACE_FUNC_FLOW(flow) U_TRACE_FUNC_FLOW_IF(true, flow)

/* `condition` is evaluated once, at entry. */
#define U_TRACE_SCOPE_IF(condition, ...) \
    U_TRACE_DECLARE_(condition, U_TRACE_BEGIN_ANY_(__VA_ARGS__))
#define U_TRACE_FUNC_IF(condition) U_TRACE_DECLARE_(condition, U_TRACE_BEGIN_FIXED_(__func__, true))
#define U_TRACE_SCOPE_FLOW_IF(condition, name, flow) \
    U_TRACE_DECLARE_(condition,                      \
                     u_trace_scope_open_linked(U_TRACE_VARIABLE_, U_TRACE_GROUP, name, flow, 0))
#define U_TRACE_FUNC_FLOW_IF(condition, flow) U_TRACE_SCOPE_FLOW_IF(condition, __func__, flow)

/* A scope with a role or typed arguments. `list` holds the items of <utrace/args.h>, in
 * parentheses:
 *
 *     U_TRACE_SCOPE_WITH((U_TRACE_ROLE(TRANSFER), U_TRACE_BYTES("size", size)), "upload %s", path);
 */
#define U_TRACE_SCOPE_WITH(list, ...) U_TRACE_DECLARE_(true, U_TRACE_BEGIN_WITH_(list, __VA_ARGS__))

/* Adds arguments that were not known at its start to the thread's innermost open scope. */
#define U_TRACE_SCOPE_RESULT(...)        \
    U_TRACE_WHEN_ON_(U_TRACE_WITH_ARGS_( \
        (__VA_ARGS__), u_trace_scope_add_args(U_TRACE_NO_VARIABLE_, U_TRACE_ARRAY_)))

/* A scope that hands work to the GPU, with the submission id that the work carries too. */
#define U_TRACE_SCOPE_SUBMIT(name, submission_id)                                            \
    U_TRACE_DECLARE_(true, u_trace_scope_open_linked(U_TRACE_VARIABLE_, U_TRACE_GROUP, name, \
                                                     U_TRACE_NULL_, submission_id))

/* A scope that does not follow a block. Each END closes the innermost BEGIN of its thread or
 * fiber. */
#define U_TRACE_BEGIN(name) U_TRACE_WHEN_ON_(u_trace_begin_in(U_TRACE_GROUP, name))
#define U_TRACE_END() u_trace_end()

/* Call ENTER whenever a thread starts or resumes a fiber, a coroutine or a job, and LEAVE when it
 * returns to its own stack; one ENTER may follow another. The scopes in between go on the fiber's
 * own track. `fiber` is any pointer other than NULL that identifies it, and is not dereferenced.
 * U_TRACE_MAX_FIBER_NAME bytes of `name` are copied. */
#define U_TRACE_FIBER_ENTER(fiber, name) U_TRACE_WHEN_ON_(u_trace_fiber_enter(fiber, name))
#define U_TRACE_FIBER_LEAVE() U_TRACE_WHEN_ON_(u_trace_fiber_leave())

#define U_TRACE_INSTANT(name) U_TRACE_WHEN_ON_(u_trace_instant_in(U_TRACE_GROUP, name))
#define U_TRACE_INSTANT_WITH(list, name) \
    U_TRACE_WHEN_ON_(                    \
        U_TRACE_WITH_ARGS_(list, u_trace_instant_args(U_TRACE_GROUP, name, U_TRACE_ARRAY_)))
#define U_TRACE_COUNTER(name, value) U_TRACE_WHEN_ON_(u_trace_counter_set(name, value))
#define U_TRACE_SET_COUNTER U_TRACE_COUNTER

/* Ends a frame. A program that presents under the Vulkan layer need not call it. */
#define U_TRACE_FRAME() U_TRACE_WHEN_ON_(u_trace_frame_end())

/* A slice on a track from u_trace_new_track(), at a given time of `clock`, a clockid_t. `flow_id`
 * is from u_trace_next_id(), or 0. END closes the track's innermost slice, whatever its name. */
#define U_TRACE_TIMESTAMP_BEGIN(name, track_id, flow_id, clock, ns) \
    U_TRACE_WHEN_ON_(u_trace_track_begin(name, track_id, flow_id, clock, ns))
#define U_TRACE_TIMESTAMP_BEGIN_WITH(list, name, track_id, flow_id, clock, ns) \
    U_TRACE_WHEN_ON_(U_TRACE_WITH_ARGS_(                                       \
        list, u_trace_track_begin_args(name, track_id, flow_id, clock, ns, U_TRACE_ARRAY_)))
#define U_TRACE_TIMESTAMP_END(name, track_id, clock, ns) \
    U_TRACE_WHEN_ON_(((void)(name), u_trace_track_end(track_id, clock, ns)))

/* The functions under those macros, for bindings. */
#define u_trace_begin(name) u_trace_begin_in(U_TRACE_GROUP, name)
#define u_trace_begin_flow(name, flow_id) u_trace_begin_flow_in(U_TRACE_GROUP, name, flow_id)

U_TRACE_BEGIN_DECLS
/* NOLINTBEGIN(misc-unused-parameters): under U_TRACE_DISABLE these are empty */

/* Whether anything records CPU events now. */
static inline bool u_trace_cpu_enabled(void)
{
    return U_TRACE_IS_ON_();
}

/* A number other than 0 that no other call in this process returns. */
U_TRACE_CPU_FUNCTION_(uint64_t, u_trace_next_id, (void), return 0)

/* A track for slices with given times. It lasts as long as the process, through every capture. */
U_TRACE_CPU_FUNCTION_(uint64_t, u_trace_new_track, (const char *name), return 0)

U_TRACE_CPU_FUNCTION_(void, u_trace_begin_in, (const char *group, const char *name), )
/* The same, linked to the other scopes with this `flow_id`, which is from u_trace_next_id(). */
U_TRACE_CPU_FUNCTION_(void, u_trace_begin_flow_in,
                      (const char *group, const char *name, uint64_t flow_id), )
U_TRACE_CPU_FUNCTION_(void, u_trace_end, (void), )
U_TRACE_CPU_FUNCTION_(void, u_trace_fiber_enter, (const void *fiber, const char *name), )
U_TRACE_CPU_FUNCTION_(void, u_trace_fiber_leave, (void), )
U_TRACE_CPU_FUNCTION_(void, u_trace_instant_in, (const char *group, const char *name), )
U_TRACE_CPU_FUNCTION_(void, u_trace_counter_set, (const char *name, double value), )
U_TRACE_CPU_FUNCTION_(void, u_trace_frame_end, (void), )
U_TRACE_CPU_FUNCTION_(void, u_trace_track_begin,
                      (const char *name, uint64_t track_id, uint64_t flow_id, int clock,
                       uint64_t ns), )
U_TRACE_CPU_FUNCTION_(void, u_trace_track_end, (uint64_t track_id, int clock, uint64_t ns), )

/* These borrow `args` for the call. A binding passes 0 for `variable`. */
U_TRACE_CPU_FUNCTION_(void, u_trace_scope_add_args,
                      (uintptr_t variable, const struct u_trace_arg *args, uint32_t count), )
U_TRACE_CPU_FUNCTION_(void, u_trace_instant_args,
                      (const char *group, const char *name, const struct u_trace_arg *args,
                       uint32_t count), )
U_TRACE_CPU_FUNCTION_(void, u_trace_track_begin_args,
                      (const char *name, uint64_t track_id, uint64_t flow_id, int clock,
                       uint64_t ns, const struct u_trace_arg *args, uint32_t count), )

/* One sysprof mark, and nothing else. Pass the result, which is NULL outside sysprof, to the end
 * call once. */
#define u_trace_sysprof_begin(name) u_trace_sysprof_begin_in(U_TRACE_GROUP, name)
U_TRACE_CPU_FUNCTION_(void *, u_trace_sysprof_begin_in, (const char *group, const char *name),
                      return U_TRACE_NULL_)
U_TRACE_CPU_FUNCTION_(void, u_trace_sysprof_end, (void *scope), )

/* Opens tracefs, as UTRACE=gpuvis does: from then on every scope writes markers too. */
U_TRACE_CPU_FUNCTION_(void, u_trace_gpuvis_init, (void), )

/* One pair of gpuvis markers, and nothing else; needs no init call. Pairs nest on their thread. */
#define u_trace_gpuvis_begin(name) u_trace_gpuvis_begin_in(U_TRACE_GROUP, name)
U_TRACE_CPU_FUNCTION_(void, u_trace_gpuvis_begin_in, (const char *group, const char *name), )
U_TRACE_CPU_FUNCTION_(void, u_trace_gpuvis_end, (void), )

/* NOLINTEND(misc-unused-parameters) */
U_TRACE_END_DECLS

#endif
