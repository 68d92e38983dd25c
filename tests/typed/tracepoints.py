"""Tracepoints with a field of every type and notation."""
import argparse
import sys

parser = argparse.ArgumentParser()
parser.add_argument("-p", required=True)
parser.add_argument("--out", required=True)
options = parser.parse_args()
sys.path.insert(0, options.p)

from u_trace import Tracepoint, utrace_generate  # noqa: E402
from u_trace import TracepointArg as Arg  # noqa: E402

Tracepoint("start_upload", role="transfer", args=[
    Arg("uint64_t", "size", '%" PRIu64 "', unit="bytes"), Arg("int16_t", "bias", "%d"),
    Arg("uint32_t", "mask", "0x%04x"), Arg("uint64_t", "shader", '%016" PRIx64 "', unit="id"),
    Arg("float", "scale", "%.2f"), Arg("void *", "pointer", "%p"),
    Arg("uint32_t", "tiles", "%u tiles"), Arg("str", "heap", "%s", length_arg="15")])
Tracepoint("end_upload", args=[Arg("uint32_t", "stall", "%u", unit="ns")])
Tracepoint("start_batch")
Tracepoint("end_batch", role="container")
Tracepoint("start_cmd_buffer")
Tracepoint("end_cmd_buffer")
Tracepoint("start_zone", args=[Arg("int", "number", "%d", names_range=True)])
Tracepoint("end_zone")

utrace_generate(cpath=f"{options.out}/typed_tracepoints.c",
                hpath=f"{options.out}/typed_tracepoints.h", ctx_param="void *gpu")
