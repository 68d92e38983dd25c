"""The tracepoints of the made-up GPU in fake_gpu.c."""
import argparse
import sys

parser = argparse.ArgumentParser()
parser.add_argument("-p", required=True)
parser.add_argument("--out", required=True)
options = parser.parse_args()
sys.path.insert(0, options.p)

from u_trace import Header, HeaderScope, Tracepoint, utrace_generate  # noqa: E402
from u_trace import TracepointArg as Arg  # noqa: E402


def number(name):
    return [Arg(type="uint32_t", var=name, c_format="%u")]


Header("string.h", scope=HeaderScope.SOURCE)
Tracepoint("start_pass", args=number("id"))
Tracepoint("end_pass", args=number("draws"))
Tracepoint("start_draw", args=number("vertices"))
Tracepoint("end_draw")
Tracepoint("start_annotation")
Tracepoint("end_annotation", args=[
    Arg(type="str", var="text", c_format="%s", length_arg="strlen(text) + 1", copy_func="strncpy")])
Tracepoint("begin_queue_annotation", args=[
    Arg(type="str", var="text", c_format="%s", length_arg="strlen(text) + 1", copy_func="strncpy")])
Tracepoint("end_queue_annotation")
Tracepoint("flush_caches")

utrace_generate(cpath=f"{options.out}/gpu_tracepoints.c",
                hpath=f"{options.out}/gpu_tracepoints.h", ctx_param="void *gpu")
