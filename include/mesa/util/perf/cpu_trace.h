/* Mesa's names for <utrace/cpu.h>, with the arguments of any Mesa since 24.3. */
#ifndef UTRACE_MESA_CPU_TRACE_H
#define UTRACE_MESA_CPU_TRACE_H

#include "u_gpuvis.h"
#include "u_perfetto_api.h"
#include "u_sysprof.h"

#if U_TRACE_IN_MESA_
#include "util/os_time.h"
#endif

#define mesa_trace_flow u_trace_flow

/* Up to Mesa 25.0 a flow is a bare id. This gives it its number and puts that in `spare`. */
U_TRACE_INLINE_ struct u_trace_flow *u_trace_flow_from_id_(uint64_t *id, struct u_trace_flow *spare)
{
    if (!*id)
        *id = u_trace_next_id();
    spare->id = *id;
    return spare;
}

#ifdef __cplusplus
extern "C++" {
template <typename Id>
U_TRACE_INLINE_ u_trace_flow *u_trace_as_flow_(Id *id, u_trace_flow &&spare = u_trace_flow())
{
    return u_trace_flow_from_id_(id, &spare);
}

U_TRACE_INLINE_ u_trace_flow *u_trace_as_flow_(u_trace_flow *flow)
{
    return flow;
}
}
#else
U_TRACE_INLINE_ struct u_trace_flow *u_trace_same_flow_(struct u_trace_flow *flow,
                                                        struct u_trace_flow *spare)
{
    (void)spare;
    return flow;
}

#define u_trace_as_flow_(flow)                \
    _Generic((flow), uint64_t *               \
             : u_trace_flow_from_id_, default \
             : u_trace_same_flow_)(flow, &(struct u_trace_flow){0, 0})
#endif

#define MESA_TRACE_SCOPE U_TRACE_SCOPE
#define MESA_TRACE_SCOPE_IF U_TRACE_SCOPE_IF
#define MESA_TRACE_FUNC U_TRACE_FUNC
#define MESA_TRACE_FUNC_IF U_TRACE_FUNC_IF
#define MESA_TRACE_SCOPE_FLOW(name, flow) MESA_TRACE_SCOPE_FLOW_IF(true, name, flow)
#define MESA_TRACE_SCOPE_FLOW_IF(condition, name, flow) \
    U_TRACE_SCOPE_FLOW_IF(condition, name, u_trace_as_flow_(flow))
#define MESA_TRACE_FUNC_FLOW(flow) MESA_TRACE_FUNC_FLOW_IF(true, flow)
#define MESA_TRACE_FUNC_FLOW_IF(condition, flow) MESA_TRACE_SCOPE_FLOW_IF(condition, __func__, flow)
#define MESA_TRACE_SET_COUNTER U_TRACE_COUNTER

/* Each ends in (clock, ns), or in Mesa 24.3 in a monotonic time alone. */
#define MESA_TRACE_TIMESTAMP_BEGIN(name, track_id, flow_id, ...)                          \
    U_TRACE_TIMESTAMP_BEGIN(name, track_id, flow_id, U_TRACE_MESA_CLOCK_OF_(__VA_ARGS__), \
                            U_TRACE_MESA_TIME_OF_(__VA_ARGS__))
#define MESA_TRACE_TIMESTAMP_END(name, track_id, ...)                          \
    U_TRACE_TIMESTAMP_END(name, track_id, U_TRACE_MESA_CLOCK_OF_(__VA_ARGS__), \
                          U_TRACE_MESA_TIME_OF_(__VA_ARGS__))
#define U_TRACE_MESA_CLOCK_OF_(...) \
    U_TRACE_MESA_THIRD_(__VA_ARGS__, U_TRACE_MESA_FIRST_(__VA_ARGS__, ), CLOCK_MONOTONIC, )
#define U_TRACE_MESA_TIME_OF_(...) U_TRACE_MESA_SECOND_(__VA_ARGS__, __VA_ARGS__, )
#define U_TRACE_MESA_FIRST_(a, ...) a
#define U_TRACE_MESA_SECOND_(a, b, ...) b
#define U_TRACE_MESA_THIRD_(a, b, c, ...) c

#if U_TRACE_IN_MESA_
#define util_cpu_trace_init() (util_perfetto_init(), util_gpuvis_init())
#else
#define util_cpu_trace_init util_perfetto_init
#endif

#endif
