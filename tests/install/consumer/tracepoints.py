"""The tracepoints of a program that is built outside the checkout."""
import argparse
import sys

parser = argparse.ArgumentParser()
parser.add_argument("-p", dest="generator", required=True)
parser.add_argument("--out", required=True)
options = parser.parse_args()
sys.path.insert(0, options.generator)

import u_trace  # noqa: E402

u_trace.Tracepoint("start_job", args=[u_trace.TracepointArg("unsigned", "id", c_format="%u")])
u_trace.Tracepoint("end_job")
u_trace.utrace_generate(cpath=f"{options.out}/job_tracepoints.c",
                        hpath=f"{options.out}/job_tracepoints.h", ctx_param="void *device")
