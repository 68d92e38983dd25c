"""The ways in which older definition files were written."""
import argparse
import sys

parser = argparse.ArgumentParser()
parser.add_argument("-p", required=True)
parser.add_argument("--out", required=True)
options = parser.parse_args()
sys.path.insert(0, options.p)

from u_trace import Tracepoint, TracepointArg, TracepointArgStruct, utrace_generate  # noqa: E402

Tracepoint("flush", args=[["uint16_t", "cleared"], ["const char *", "reason"]],
           tp_print=["cleared=%x: %s", "__entry->cleared", "__entry->reason"])
Tracepoint("surface", args=[["const int *", "size"]],
           tp_struct=[["int", "width", "size[0]"], ["int", "height", "size[1]"]],
           tp_print=["%dx%d", "__entry->width", "__entry->height"])
Tracepoint("silent", args=[["int", "x"]])
Tracepoint("annotation",
           args=[TracepointArgStruct("unsigned", "len"),
                 TracepointArgStruct("const char *", "str")],
           tp_struct=[TracepointArg("char", "str", "%s", length_arg="len + 1",
                                    copy_func="strncpy")])
Tracepoint("everyday_names", args=[TracepointArg("int", name, "%d", is_indirect=True)
                                   for name in ("indirect", "payload", "printer", "values")])

utrace_generate(cpath=f"{options.out}/vintage_tracepoints.c",
                hpath=f"{options.out}/vintage_tracepoints.h")
