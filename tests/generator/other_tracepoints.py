"""A second file for the same program, which shares a tracepoint's name with the first."""
import argparse
import sys

parser = argparse.ArgumentParser()
parser.add_argument("-p", required=True)
parser.add_argument("--out", required=True)
options = parser.parse_args()
sys.path.insert(0, options.p)

from u_trace import Tracepoint, TracepointArg, utrace_generate  # noqa: E402

Tracepoint("rare", [TracepointArg("int", "cs", "%d")], toggle_name="rare")
utrace_generate(f"{options.out}/other_tracepoints.c", f"{options.out}/other_tracepoints.h",
                "void *device", "other_tracepoint", ["rare"], need_cs_param=False)
