"""The OpenCL layer's definition file: turns ranges.py into tracepoints and a table of toggles."""
from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ranges import KERNEL_NAME, RANGES, TOGGLES

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("-p", "--import-path", required=True)
parser.add_argument("--out", type=Path, required=True)
options = parser.parse_args()
sys.path.insert(0, options.import_path)

from u_trace import (Header, Tracepoint, TracepointArg, TracepointArgStruct,  # noqa: E402
                     utrace_generate)

Header("command.h")
for each in RANGES:
    Tracepoint(f"start_{each.name}", toggle_name=each.toggle, role=each.role, need_cs_param=False,
               args=[TracepointArgStruct(type="const struct ut_cl_work *", var="work")],
               tp_struct=[TracepointArg(type=arg.type, name=arg.name, var=f"work->{arg.value}",
                                        c_format=arg.format, unit=arg.unit,
                                        names_range=arg is KERNEL_NAME) for arg in each.args])
    Tracepoint(f"end_{each.name}", toggle_name=each.toggle, need_cs_param=False)

utrace_generate(cpath=options.out / "cl_tracepoints.c", hpath=options.out / "cl_tracepoints.h",
                ctx_param="void *context", trace_toggle_name="utrace_cl_tracepoint",
                trace_toggle_defaults=list(TOGGLES))

rows = "".join(f'    {{"{name}", true, "{text}"}},\n' for name, text in TOGGLES.items())
(options.out / "cl_toggles.h").write_text(
    "/* Generated: do not edit. */\n#pragma once\n\n"
    f"static const struct toggle cl_toggles[] = {{\n{rows}}};\n")
