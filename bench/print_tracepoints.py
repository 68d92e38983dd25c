"""The tracepoints of the null driver: a draw with three numbers, and its end."""
import argparse
import sys

parser = argparse.ArgumentParser()
parser.add_argument("-p", required=True)
parser.add_argument("--out", required=True)
options = parser.parse_args()
sys.path.insert(0, options.p)

from u_trace import Tracepoint, TracepointArg as Arg, utrace_generate  # noqa: E402

Tracepoint("start_draw", [Arg("uint32_t", "count", "%u"), Arg("int32_t", "base", "%d"),
                          Arg("uint64_t", "shader", '0x%" PRIx64 "')])
Tracepoint("end_draw")

utrace_generate(f"{options.out}/print_tracepoints.c", f"{options.out}/print_tracepoints.h",
                "void *gpu")
