#include "caller.h"

_Thread_local bool ut_layer_caller_is_tracer;
static _Thread_local uint64_t submission_id;

VKAPI_ATTR void VKAPI_CALL ut_layer_SetInternalCallsUTRACE(VkBool32 on)
{
    ut_layer_caller_is_tracer = on;
}

VKAPI_ATTR void VKAPI_CALL ut_layer_SetSubmissionIdUTRACE(uint64_t id)
{
    submission_id = id;
}

uint64_t ut_layer_callers_submission_id(void)
{
    return submission_id;
}
