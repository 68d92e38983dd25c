"""Writes the hooks, the preloaded library's exports, and the declarations that both use."""
from __future__ import annotations

import argparse
import re
from pathlib import Path
from typing import Sequence

from hooks import CALLED, HOOKS, Hook
from ranges import ENUMS
from registry import VENDOR, Command, Registry

BANNER = "/* Generated: do not edit. */"
HEADERS = ["contexts", "framebuffers", "groups", "hooks", "images", "interpose/polling", "legacy",
           "lookup", "passes", "pixel_sizes", "programs", "statistics", "submits", "swaps"]


def expand(code: str, command: Command) -> str:
    """Replaces $call, $command and, from the inside out, each $parameter(default)."""
    code = code.replace("$call", f"next({command.arguments})")
    code = code.replace("$command", f'"{command.name}"')
    while (start := code.rfind("$")) >= 0:
        opening = end = code.index("(", start)
        while code.count("(", opening, end + 1) != code.count(")", opening, end + 1):
            end += 1
        name = code[start + 1:opening]
        value = name if command.has(name) else code[opening + 1:end]
        code = code[:start] + value + code[end + 1:]
    return code


def function(head: str, command: Command, body: Sequence[str]) -> str:
    statements = "".join(f"    {expand(line, command)};\n" for line in body)
    return f"{head}({command.declarations})\n{{\n{statements}}}\n"


def returning(command: Command, call: str) -> str:
    return f"{call}; return" if command.returns == "void" else f"return {call}"


def hook_functions(hook: Hook, command: Command) -> list[str]:
    has_result = command.returns != "void"
    start = ["struct ut_gl_context *const self __attribute__((unused)) = ut_gl_current",
             f"const PFN_{command.name} next = UT_GL_NEXT({command.name})"]
    forward = returning(command, "$call")
    scope = f"UT_GL_SCOPE_IF({hook.scope_when}, ({hook.scope}), $command); " if hook.scope else ""
    call = "; ".join(["result = " * has_result + hook.instead, *hook.in_scope])
    body = [*hook.before, *[f"{command.returns} result"] * has_result, f"{{ {scope}{call}; }}",
            *hook.after, *["return result"] * has_result]
    head = f"static {command.returns} hook_{command.name}"
    if not hook.shortcut:
        check = [f"if (UT_UNLIKELY(!self)) {{ {forward}; }}"] * hook.needs_context
        return [function(head, command, [*start, *check, *body])]

    taken = "; ".join([*hook.shortcut.code, forward])
    return [function(f"static __attribute__((noinline)) {command.returns} full_{command.name}",
                     command, [*start, *body]),
            function(head, command, [
                *start, f"if (UT_UNLIKELY(!self)) {{ {forward}; }}",
                f"if (UT_LIKELY({hook.shortcut.when})) {{ {taken}; }}",
                returning(command, f"full_{command.name}({command.arguments})")])]


def hooks_source(hooked: list[tuple[Hook, Command]]) -> list[str]:
    return [*(f'#include "{name}.h"' for name in HEADERS), "",
            *(text for hook, command in hooked for text in hook_functions(hook, command)),
            "const ut_gl_function ut_gl_hooks[UT_GL_COMMAND_COUNT] = {",
            *(f"    (ut_gl_function)hook_{command.name}," for _, command in hooked), "};"]


def exports_source(commands: list[Command]) -> list[str]:
    return ['#include "preload/linked.h"', "", *(
        f"UT_GL_EXPORT {each.returns} {each.name}({each.declarations});\n"
        + function(f"{each.returns} {each.name}", each,
                   [returning(each, f"UT_GL_LINKED({each.name})({each.arguments})")])
        for each in commands)]


def name_prototype(kind: str) -> str:
    return f"const char *ut_gl_name_{kind}(uint64_t value)"


def names_source(registry: Registry) -> list[str]:
    """Of the names that a value has, the shortest is that of the core."""
    lines = ['#include "gl_api.h"', ""]
    for kind, groups in ENUMS.items():
        members = sorted({name for group in groups for name in registry.groups.get(group, [])},
                         key=lambda name: (-len(name), name))
        names = {int(registry.constants[name], 0): re.sub(f"^GL_|_{VENDOR}$", "", name)
                 for name in members}
        names.setdefault(0, "NONE")
        lines += [name_prototype(kind), "{", "    switch (value) {",
                  *(f'    case {value}u: return "{name}";' for value, name in names.items()),
                  "    default: return NULL;", "    }", "}", ""]
    return lines


def commands_source(commands: list[Command]) -> list[str]:
    return ['#include "gl_api.h"', "",
            "const char ut_gl_command_names[UT_GL_COMMAND_COUNT][UT_GL_NAME_SIZE] = {",
            *(f'    "{each.name}",' for each in commands), "};"]


def api_header(registry: Registry, commands: list[Command]) -> list[str]:
    declared = [*commands, *(registry.commands[name] for name in CALLED)]
    return [
        "#pragma once", "", '#include "gl_types.h"', "",
        *(f"#define {name} ({value})" for name, value in registry.constants.items()), "",
        *(f"typedef {each.returns} (*PFN_{each.name})({each.declarations});" for each in declared),
        "", "/* The hooked commands, in the order of their names. */", "enum ut_gl_command {",
        *(f"    UT_GL_{each.name}," for each in commands), "    UT_GL_COMMAND_COUNT", "};", "",
        f"#define UT_GL_NAME_SIZE {max(len(each.name) for each in commands) + 1}",
        "extern const char ut_gl_command_names[UT_GL_COMMAND_COUNT][UT_GL_NAME_SIZE];", "",
        "/* NULL for a value that the registry lacks. */",
        *(name_prototype(kind) + ";" for kind in ENUMS),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registry", type=Path, help="the folder of gl.xml and glx.xml")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()

    registry = Registry(options.registry)
    hooked = sorted(((hook, command) for hook in HOOKS
                     for command in registry.variants(f"{hook.prefix}(?:{hook.commands})")),
                    key=lambda pair: pair[1].name)
    commands = [command for _, command in hooked]
    for name, lines in (("gl_api.h", api_header(registry, commands)),
                        ("gl_commands.c", commands_source(commands)),
                        ("gl_exports.c", exports_source(commands)),
                        ("gl_hooks.c", hooks_source(hooked)),
                        ("gl_names.c", names_source(registry))):
        (options.folder / name).write_text("\n".join([BANNER, *lines, ""]))


if __name__ == "__main__":
    main()
