"""Uses every parameter of the generator."""
import argparse
import sys

parser = argparse.ArgumentParser()
parser.add_argument("-p", required=True)
parser.add_argument("--out", required=True)
options = parser.parse_args()
sys.path.insert(0, options.p)

import u_trace  # noqa: E402
from u_trace import Tracepoint, TracepointArg as Arg, TracepointArgStruct as Struct  # noqa: E402
from u_trace import TracepointArgBlob as Blob  # noqa: E402

u_trace.Header("feature_types.h")
u_trace.Header("limits.h", scope=u_trace.HeaderScope.SOURCE | u_trace.HeaderScope.PERFETTO)
u_trace.ForwardDecl("typedef struct instant_gpu feature_device")

shared = Arg("uint32_t", "count", "%u")
Tracepoint("xx_end_draw", [shared], end_of_pipe=True, tp_flags=["FEATURE_WAIT", "FEATURE_FLUSH"])
Tracepoint("xx_begin_draw", [shared, Arg("uint64_t", "hash", '0x%" PRIx64 "', perfetto_field=True),
                             Arg("int", "layer", "%d", name="z", perfetto_field="depth")],
           tp_perfetto="on_begin_draw")
Tracepoint("structs",
           [Struct("struct extent", "size", "%ux%u", fields=["width", "height"]),
            Struct("const struct extent *", "tile"),
            Arg("digest", "sum", "%02x", copy_func="copy_digest", to_prim_type="{0}[0] + {0}[3]"),
            Arg("unsigned", "flags", "%s", to_prim_type="name_flags({}).text")],
           tp_struct=[Arg("unsigned", "tile->width", name="hidden"),
                      Arg("unsigned", "twice(__entry->hidden)", "%u", name="doubled"),
                      Arg("int", "CHAR_BIT", "%d", name="bits")])
Tracepoint("strings",
           [Arg("size_t", "len"),
            Arg("str", "fixed", "%s", length_arg="3", copy_func="strncpy"),
            Arg("str", "sized", "%s", length_arg="len + 1", copy_func="strncpy"),
            Arg("str", "counted", "%s", length_arg="len"),
            Arg("str", "upper", "%s", length_arg="strlen(upper)", copy_func="copy_upper"),
            Arg("const char *", "pointer", "%s")],
           tp_markers="marker")
Tracepoint("joined", [Arg("str", name, "%s", length_arg=f"strlen({name}) + 1") for name in "ab"],
           tp_print=["%s/%s", "__entry->a", "__entry->b"])
Tracepoint("indirects",
           [Arg("uint8_t", "small", "%u", is_indirect=True), shared,
            Arg("uint64_t", "large", '%" PRIu64 "', is_indirect=True),
            Struct("struct extent", "size", "%ux%u", is_indirect=True, fields=["width", "height"])],
           tp_markers="marker", tp_perfetto="on_indirects")
Tracepoint("rare", [Arg("long double", "wide", "%.1Lf"), Arg("char", "letter", "%c")],
           need_cs_param=False)
Tracepoint("numbers", [Arg("int8_t", "small", "%hhd"), Arg("int8_t", "masked", "%hhX"),
                       Arg("int64_t", "least", '%" PRId64 "'), Arg("int", "padded", "%04d"),
                       Arg("unsigned", "unit", "%u, or so"), Arg("bool", "flag", "%u")])
Tracepoint("repeated", [Arg("int", "x", "%d")], tp_struct=[Arg("int", "x + 1", "%d", name="x")])
Tracepoint("blobs",
           [Blob("struct tiles", "tiles", "%s", "describe_tiles({backend}, {})",
                 "tiles_size(tiles)", free_prim_type_func="free"),
            Blob("struct extent", "bin", "%u", "{}->height", "sizeof(struct extent)"),
            Arg("bool", "binned", "%s", to_prim_type='describe_choice({})',
                free_prim_type_func="free")],
           tp_markers="marker", tp_perfetto="on_blobs")
Tracepoint("start_tile")
Tracepoint("open", tp_type="u_tracepoint_type_begin_range")
Tracepoint("close", tp_type="u_tracepoint_type_end_range")
Tracepoint("start_timer", tp_type="u_tracepoint_type_marker")
Tracepoint("end_timer", tp_type="u_tracepoint_type_marker")
Tracepoint("begin_queue_annotation")
Tracepoint("end_queue_annotation", [Struct("const char *", "text")],
           tp_struct=[Arg("char", "text", "%s", length_arg="strlen(text)", copy_func="strncpy")])
Tracepoint("begin_region", [shared, Arg("const char *", "title", "%s", names_range=True)])
Tracepoint("start_region")
Tracepoint("end_region")
Tracepoint("over_aligned", [Struct("struct vector", "color", "%g", fields=["w"])])

u_trace.utrace_generate(f"{options.out}/feature_tracepoints.c",
                        f"{options.out}/feature_tracepoints.h", "feature_device *device",
                        additional_code="static unsigned twice(unsigned x) { return 2 * x; }")
u_trace.utrace_generate_perfetto_utils(f"{options.out}/feature_perfetto.h", basename="feature")
