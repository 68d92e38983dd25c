"""The interposer's definition file: turns ranges.py into tracepoints and a table of toggles."""
from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any, Sequence

from ranges import INSTANTS, RANGES, TOGGLES, Arg

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("-p", "--import-path", required=True)
parser.add_argument("--out", type=Path, required=True)
options = parser.parse_args()
sys.path.insert(0, options.import_path)

from u_trace import (Header, Tracepoint, TracepointArg, TracepointArgStruct,  # noqa: E402
                     utrace_generate)


def stored(arg: Arg) -> TracepointArg:
    value = arg.value or arg.name
    return TracepointArg(type=arg.type, name=arg.name, var=value, c_format=arg.format,
                         to_prim_type=arg.shown, unit=arg.unit,
                         length_arg=f"strlen({value})" if arg.type == "str" else None)


def unstored(declaration: str) -> TracepointArg:
    name = declaration.replace("*", " ").split()[-1]
    return TracepointArgStruct(type=declaration[:-len(name)].strip(), var=name)


def define(name: str, inputs: Sequence[str], args: Sequence[Arg], **rest: Any) -> None:
    Tracepoint(name, args=[*map(unstored, inputs), *(stored(arg) for arg in args if not arg.value)],
               tp_struct=[stored(arg) for arg in args if arg.value], **rest)


for header in ("arguments.h", "interpose/names.h", "interpose/shaders.h"):
    Header(header)
for each in RANGES:
    define(f"start_{each.name}", each.inputs, each.args, toggle_name=each.toggle,
           role=TOGGLES[each.toggle].role)
    define(f"end_{each.name}", each.end_inputs, each.end_args, toggle_name=each.toggle,
           end_of_pipe=True)
for each in INSTANTS:
    define(each.name, each.inputs, each.args, toggle_name=each.toggle, role="label")

utrace_generate(cpath=options.out / "gl_tracepoints.c", hpath=options.out / "gl_tracepoints.h",
                ctx_param="void *context", trace_toggle_name="utrace_gl_tracepoint",
                trace_toggle_defaults=[name for name, toggle in TOGGLES.items() if toggle.on])

# `utrace top` may switch the toggles of ranges that hold no others.
offers = "".join(
    f' \\\n    X("{name}", "{toggle.description}", UTRACE_GL_TRACEPOINT_{name.upper()})'
    for name, toggle in TOGGLES.items() if toggle.role not in ("pass", "label"))
(options.out / "gl_switches.h").write_text(
    f"/* Generated: do not edit. */\n#define UT_GL_SWITCHES(X){offers}\n")

rows = "".join(f'    {{"{name}", {str(toggle.on).lower()}, "{toggle.description}"}},\n'
               for name, toggle in TOGGLES.items())
(options.out / "gl_toggles.h").write_text(
    f"/* Generated: do not edit. */\nstatic const struct toggle gl_toggles[] = {{\n{rows}}};\n")
