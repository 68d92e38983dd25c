"""The tracepoints of the test program, where it uses the back end as an engine does."""
import argparse
import sys

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("-p", "--import-path", required=True)
parser.add_argument("--out", required=True)
options = parser.parse_args()
sys.path.insert(0, options.import_path)

from u_trace import (  # noqa: E402
    Header, Tracepoint, TracepointArg, TracepointArgStruct, utrace_generate,
)

Header("string.h")
Header("vulkan/vulkan_core.h")

Tracepoint("start_annotation", args=[
    TracepointArg(type="str", var="text", c_format="%s", length_arg="31", copy_func="strncpy")])
Tracepoint("end_annotation", end_of_pipe=True)

Tracepoint("start_draw", args=[
    TracepointArgStruct(type="VkDrawIndirectCommand", var="counts", is_indirect=True,
                        c_format="%u,%u", fields=["vertexCount", "instanceCount"]),
    TracepointArg(type="uint32_t", var="index", c_format="%u")])
Tracepoint("end_draw", end_of_pipe=True)

utrace_generate(cpath=f"{options.out}/scene_tracepoints.c",
                hpath=f"{options.out}/scene_tracepoints.h", ctx_param="void *context")
