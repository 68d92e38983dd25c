"""The tracepoints of scenes.c."""
import argparse
import sys

parser = argparse.ArgumentParser()
parser.add_argument("-p", required=True)
parser.add_argument("--out", required=True)
options = parser.parse_args()
sys.path.insert(0, options.p)

from u_trace import Tracepoint, TracepointArg as Arg, utrace_generate  # noqa: E402

Tracepoint("start_pass", toggle_name="pass", args=[Arg("uint32_t", "id", "%u")])
Tracepoint("end_pass", toggle_name="pass")
Tracepoint("start_draw", toggle_name="draw",
           args=[Arg("uint32_t", "count", "%u"), Arg("int", "shader", "%d", fuzzy_hash=True)])
Tracepoint("end_draw", toggle_name="draw")
Tracepoint("label", toggle_name="label", tp_markers="marker",
           args=[Arg("unsigned", "len", "%u"),
                 Arg("str", "text", "%s", length_arg="len + 1", copy_func="strncpy")])
Tracepoint("remark", toggle_name="label", args=[Arg("const char *", "text", "%s")],
           tp_print=["%s", "__entry->text"])
Tracepoint("stall", toggle_name="stall")

utrace_generate(f"{options.out}/print_tracepoints.c", f"{options.out}/print_tracepoints.h",
                "void *gpu", "scene_tracepoint", ["pass", "draw", "label"], need_cs_param=False)
