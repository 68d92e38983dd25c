"""The layer's definition file: turns ranges.py into tracepoints, and its toggles into a table."""
from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ranges import ACTIONS, INSTANTS, SHADER_ARGS, STRUCTURE, TEXT, TOGGLES, Arg, Range

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("-p", "--import-path", required=True)
parser.add_argument("--out", type=Path, required=True)
options = parser.parse_args()
sys.path.insert(0, options.import_path)

from u_trace import (Header, Tracepoint, TracepointArg, TracepointArgStruct,  # noqa: E402
                     utrace_generate)


def stored(arg: Arg) -> TracepointArg:
    value = arg.value or arg.name
    return TracepointArg(type=arg.kind.type, name=arg.name, var=value, c_format=arg.kind.format,
                         to_prim_type=arg.kind.shown, unit=arg.kind.unit,
                         length_arg=f"strlen({value})" if arg.kind is TEXT else None)


def unstored(declaration: str) -> TracepointArg:
    name = declaration.replace("*", " ").split()[-1]
    return TracepointArgStruct(type=declaration[:-len(name)].strip(), var=name)


def captured(word: Arg) -> TracepointArg:
    """A word that was not captured would read as 0, so each remembers whether it was."""
    return TracepointArg(type="bool", name=f"has_{word.name}", var=f"{word.name}.bo != NULL")


def indirect(word: Arg) -> TracepointArg:
    return TracepointArg(type=word.kind.type, var=word.name, c_format="%s", is_indirect=True,
                         to_prim_type=f"ut_indirect_text({{}}, __entry->has_{word.name}).text")


def define_start(name: str, of: Range, role: str | None) -> None:
    """Indirect arguments are copied here, since the command itself may overwrite them."""
    inputs, args = list(of.inputs), list(of.args)
    if of.bind_point:
        inputs.insert(0, "const struct ut_layer_shaders *shaders")
        args += SHADER_ARGS
    words = [word for place in of.indirect for word in place]
    Tracepoint(name, toggle_name=of.toggle, role=role,
               args=[*map(unstored, inputs), *(stored(arg) for arg in args if not arg.value),
                     *map(indirect, words)],
               tp_struct=[*(stored(arg) for arg in args if arg.value), *map(captured, words)])


def toggle_table() -> str:
    rows = "".join(f'    {{"{name}", {str(toggle.on).lower()}, "{toggle.description}"}},\n'
                   for name, toggle in TOGGLES.items())
    return ("/* Generated: do not edit. */\n#pragma once\n\n"
            f"static const struct toggle layer_toggles[] = {{\n{rows}}};\n")


def switch_list() -> str:
    """The toggles whose ranges each cover one command, and so can be switched at any moment."""
    fixed = {each.toggle for each in STRUCTURE + INSTANTS}
    items = "".join(f' \\\n    X("{name}", "{each.description}", '
                    f"UTRACE_VK_TRACEPOINT_{name.upper()})"
                    for name, each in TOGGLES.items() if name not in fixed)
    return f"/* Generated: do not edit. */\n#pragma once\n\n#define UT_LAYER_SWITCHES(X){items}\n"


Header("arguments.h")
Header("interpose/names.h")
for each in STRUCTURE + ACTIONS:
    define_start(f"start_{each.name}", each, TOGGLES[each.toggle].role)
    Tracepoint(f"end_{each.name}", toggle_name=each.toggle, end_of_pipe=True,
               args=[*map(unstored, each.end_inputs),
                     *(stored(arg) for arg in each.end_args if not arg.value)],
               tp_struct=[stored(arg) for arg in each.end_args if arg.value])
for each in INSTANTS:
    define_start(each.name, each, "label")

utrace_generate(cpath=options.out / "layer_tracepoints.c",
                hpath=options.out / "layer_tracepoints.h", ctx_param="void *context",
                trace_toggle_name="utrace_vk_tracepoint",
                trace_toggle_defaults=[name for name, toggle in TOGGLES.items() if toggle.on])
(options.out / "layer_toggles.h").write_text(toggle_table())
(options.out / "layer_switches.h").write_text(switch_list())
