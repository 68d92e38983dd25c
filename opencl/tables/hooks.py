"""The OpenCL layer's hooks that make no range. A function that has no hook costs nothing.

The C in this table sees the function's parameters. `$arguments` stands for all of them, and
statements after the call see its `result`."""
from __future__ import annotations

from typing import NamedTuple, Sequence


class Hook(NamedTuple):
    functions: str
    only_if: str | None = None  # otherwise the call is passed on at once
    before: Sequence[str] = ()
    scope: str | None = None  # the list of U_TRACE_SCOPE_WITH
    instead: str | None = None  # of the next layer's function
    after: Sequence[str] = ()
    on_success: str | None = None


def role(name: str, *args: str) -> str:
    return ", ".join([f"U_TRACE_ROLE({name})", *args])


QUEUES = [
    Hook("clCreateCommandQueue", scope=role("CREATE"),
         instead="ut_cl_create_command_queue($arguments)"),
    Hook("clCreateCommandQueueWithProperties", scope=role("CREATE"),
         instead="ut_cl_create_command_queue_with_properties($arguments)"),
    Hook("clRetainCommandQueue", instead="ut_cl_retain_command_queue($arguments)"),
    Hook("clReleaseCommandQueue", instead="ut_cl_release_command_queue($arguments)"),
    Hook("clSetCommandQueueProperty", instead="ut_cl_set_command_queue_property($arguments)"),
    Hook("clGetCommandQueueInfo", instead="ut_cl_get_command_queue_info($arguments)",
         only_if="param_name == CL_QUEUE_PROPERTIES || param_name == CL_QUEUE_PROPERTIES_ARRAY || "
                 "param_name == CL_QUEUE_REFERENCE_COUNT"),
    Hook("clGetExtensionFunctionAddress clGetExtensionFunctionAddressForPlatform",
         after=["result = ut_cl_extension_function(func_name, result)"]),
]

EVENTS = [
    Hook("clGetEventProfilingInfo", only_if="ut_cl_hides_any_profiling",
         before=["if (ut_cl_hides_profiling_of(event)) return CL_PROFILING_INFO_NOT_AVAILABLE"]),
    Hook("clGetEventInfo",
         only_if="param_name == CL_EVENT_REFERENCE_COUNT || "
                 "param_name == CL_EVENT_COMMAND_EXECUTION_STATUS",
         before=["if (param_name == CL_EVENT_REFERENCE_COUNT) return ut_cl_event_references("
                 "event, param_value_size, param_value, param_value_size_ret)"],
         on_success='if (param_value) ut_polling_note("clGetEventInfo", (uintptr_t)event, '
                    "*(cl_int *)param_value <= CL_COMPLETE)"),
    Hook("clCreateUserEvent", on_success="ut_cl_count_unset_user_events(1)"),
    Hook("clSetUserEventStatus", on_success="ut_cl_count_unset_user_events(-1)"),
    Hook("clFlush", before=["ut_polling_stop()"], scope=role("NONE")),
    Hook("clFinish clWaitForEvents", before=["ut_polling_stop()", "ut_thread_times_sample()"],
         scope=role("WAIT_GPU"), after=["ut_cl_collector_after_wait()"]),
]

# The events that the layer holds may keep any of these objects alive.
REFERENCES = [
    *(Hook(f"clGet{kind}Info", only_if=f"param_name == CL_{prefix}_REFERENCE_COUNT",
           before=["ut_cl_collect_now()"])
      for kind, prefix in [("Context", "CONTEXT"), ("Device", "DEVICE"), ("Kernel", "KERNEL"),
                           ("MemObject", "MEM"), ("Program", "PROGRAM"), ("Sampler", "SAMPLER")]),
    Hook("clReleaseContext", before=["ut_cl_collect_now()"]),
]

PROGRAMS = [
    Hook("clBuildProgram clCompileProgram", scope=role("COMPILE"),
         on_success="ut_cl_program_built(program, options)"),
    Hook("clLinkProgram", scope=role("COMPILE"),
         on_success="ut_cl_program_linked(result, options, num_input_programs, input_programs)"),
    Hook("clCreateKernel clCloneKernel", on_success="ut_cl_kernels_created(&result, 1)"),
    Hook("clCreateKernelsInProgram",
         before=["cl_uint count = 0", "if (kernels && !num_kernels_ret) num_kernels_ret = &count"],
         on_success="if (kernels) ut_cl_kernels_created(kernels, *num_kernels_ret)"),
]

OBJECTS = [
    Hook("clCreateContext clCreateContextFromType", scope=role("CREATE")),
    Hook("clCreateBuffer clCreateBufferWithProperties clSVMAlloc",
         scope=role("ALLOCATE", 'U_TRACE_BYTES("size", size)')),
    Hook("clCreateImage clCreateImageWithProperties clCreateImage2D clCreateImage3D",
         scope=role("ALLOCATE")),
]

HOOKS = QUEUES + EVENTS + REFERENCES + PROGRAMS + OBJECTS
