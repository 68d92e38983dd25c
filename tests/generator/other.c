#include "other_tracepoints.h"

void record_other(struct u_trace *ut);

void record_other(struct u_trace *ut)
{
    other_tracepoint_config_variable();
    trace_rare(ut, 2);
}
