"""The engine's GPU tracepoints."""
import argparse
import sys

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("-p", "--import-path", required=True, help="the generator's folder")
parser.add_argument("--out", required=True)
options = parser.parse_args()
sys.path.insert(0, options.import_path)

from u_trace import (  # noqa: E402
    Header, Tracepoint, TracepointArg, TracepointArgStruct, utrace_generate,
)

Header("vulkan/vulkan_core.h")

Tracepoint("start_step", toggle_name="step")
Tracepoint("end_step", toggle_name="step", end_of_pipe=True)

Tracepoint("start_spawn", toggle_name="spawn",
           args=[TracepointArg(type="uint32_t", var="groups", c_format="%u")])
Tracepoint("end_spawn", toggle_name="spawn", end_of_pipe=True)

# The GPU decides how large this dispatch is, so its size is read back from the GPU.
Tracepoint("start_simulate", toggle_name="simulate",
           args=[TracepointArgStruct(type="VkDispatchIndirectCommand", var="size", is_indirect=True,
                                     c_format="%ux%ux%u", fields=["x", "y", "z"])])
Tracepoint("end_simulate", toggle_name="simulate", end_of_pipe=True)

utrace_generate(cpath=f"{options.out}/engine_tracepoints.c",
                hpath=f"{options.out}/engine_tracepoints.h",
                ctx_param="void *context",
                trace_toggle_name="engine_tracepoint",
                trace_toggle_defaults=["step", "spawn", "simulate"])
