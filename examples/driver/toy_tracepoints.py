"""The tracepoints of the toy driver."""
import argparse
import sys

parser = argparse.ArgumentParser()
parser.add_argument("-p", "--import-path", required=True)
parser.add_argument("--out", required=True)
options = parser.parse_args()
sys.path.insert(0, options.import_path)

from u_trace import Tracepoint, TracepointArg, utrace_generate  # noqa: E402

Tracepoint("start_job")
Tracepoint("end_job", end_of_pipe=True)
Tracepoint("start_kernel", args=[
    TracepointArg(type="const char *", var="kernel", c_format="%s"),
    TracepointArg(type="uint32_t", var="items", c_format="%u"),
])
Tracepoint("end_kernel", end_of_pipe=True)

utrace_generate(cpath=f"{options.out}/toy_tracepoints.c", hpath=f"{options.out}/toy_tracepoints.h",
                ctx_param="void *device")
