"""Writes the layer's hooks, its table of the next layer's commands, and the names of values."""
from __future__ import annotations

import argparse
import re
from pathlib import Path

from hooks import HOOKS, Hook, Poll
from newer import NEWER_COMMANDS
from ranges import ENUMS
from registry import Command, Registry

BANNER = "/* Generated: do not edit. */"
HEADERS = ["base/clock", "buffers", "caller", "commands", "compiles", "device", "hooks", "images",
           "interpose/polling", "interpose/thread_times", "layer_tracepoints", "memory", "names",
           "passes", "pipelines", "pools", "queue", "recording", "semaphores", "statistics",
           "swapchains", "executables"]
RECORDS = {"VkDevice": "device", "VkQueue": "queue", "VkCommandBuffer": "commands"}


def declarations(command: Command) -> str:
    return ", ".join(parameter.declaration for parameter in command.parameters)


def forward(command: Command, call: str) -> str:
    return f"{{ {call}; return; }}" if command.returns == "void" else f"{{ return {call}; }}"


def poll(of: Poll, command: Command, call: str) -> str:
    start = "const uint64_t start_ns = ut_clock_ns(CLOCK_MONOTONIC); " if of.may_block else ""
    polled = f'"vk{command.name}", (uint64_t){of.object}, {of.is_finished}'
    note = f"note_timed({polled}, start_ns)" if of.may_block else f"note({polled})"
    return f"{{ {start}const VkResult result = next{call}; ut_polling_{note}; return result; }}"


def find_self(command: Command, call: str) -> list[str]:
    """Declares `self` and `next`. Calls on an untracked queue or command buffer are forwarded."""
    first = command.parameters[0]
    record = RECORDS[first.type]
    lines = [f"struct ut_layer_{record} *const self = ut_layer_{record}_find({first.name})"]
    if record != "device":
        through = f"ut_layer_device_find({first.name})->next.{command.name}{call}"
        lines.append(f"if (UT_UNLIKELY(!self)) {forward(command, through)}")
    device = "self" if record == "device" else "self->device"
    return [*lines, f"const PFN_vk{command.name} next = {device}->next.{command.name}",
            "(void)next"]


def hook_function(registry: Registry, hook: Hook, command: Command) -> str:
    call = f"({', '.join(parameter.name for parameter in command.parameters)})"
    has_result = command.returns != "void"
    body = [
        *find_self(command, call),
        *([f"if (ut_layer_caller_is_tracer) {forward(command, 'next' + call)}"]
          if hook.scope or hook.skips_tracer else []),
        *([f"if ({hook.poll.when}) {poll(hook.poll, command, call)}"] if hook.poll else []),
        *hook.before_scope,
        *([f'U_TRACE_SCOPE_WITH(({hook.scope}), "vk{command.name}")'] if hook.scope else []),
        *hook.before,
        f"const {command.returns} result = " * has_result + (hook.instead or f"next{call}"),
        *hook.after,
        *([f"if (result == VK_SUCCESS) {hook.on_success}"] if hook.on_success else []),
        *(["return result"] if has_result else []),
    ]
    statements = re.sub(r"\$(\w+)", lambda match: registry.find_value(command, match[1]),
                        "".join(f"    {line};\n" for line in body))
    return (f"static VKAPI_ATTR {command.returns} VKAPI_CALL hook_{command.name}"
            f"({declarations(command)})\n{{\n{statements}}}\n")


def hooks_source(registry: Registry, hooked: list[tuple[Hook, Command]]) -> list[str]:
    return [
        "#include <utrace/cpu.h>", "", *(f'#include "{name}.h"' for name in HEADERS), "",
        *(hook_function(registry, hook, command) for hook, command in hooked),
        "const struct ut_layer_hook ut_layer_hooks[] = {",
        *(f'    {{"vk{name}", (PFN_vkVoidFunction)hook_{name}, '
          f"offsetof(struct ut_layer_next, {name})}},"
          for name in sorted(command.name for _, command in hooked)),
        "};", "const size_t ut_layer_hook_count = UT_COUNT(ut_layer_hooks);",
    ]


def switch(prototype: str, cases: dict[str, str], default: str) -> list[str]:
    return [prototype, "{", "    switch (value) {",
            *(f"    case {value}: return {result};" for value, result in cases.items()),
            f"    default: return {default};", "    }", "}", ""]


def name_prototype(enum: str) -> str:
    return f"const char *ut_layer_name_{enum}(uint64_t value)"


SIZE_PROTOTYPE = "size_t ut_layer_struct_size(uint32_t value)"
BLOCK_PROTOTYPE = "struct ut_layer_block ut_layer_block_of(uint32_t value)"


def api_source(registry: Registry) -> list[str]:
    lines = ['#include "layer_api.h"', ""]
    for enum, prefix in ENUMS.items():
        names = {f"{value}u": re.sub(r"(_BIT)?(_KHR)?$|_BIT(?=_[A-Z]+$)", "", name[len(prefix):])
                 for value, name in registry.constants(enum).items()}
        lines += switch(name_prototype(enum), {key: f'"{names[key]}"' for key in names}, "NULL")
    sizes = {constant: f"sizeof({name})" for constant, name in registry.structs_by_type().items()}
    blocks = {f"{value}u": f"(struct ut_layer_block){{{size}, {texels}}}"
              for value, (size, texels) in registry.texel_blocks().items()}
    lines += switch(BLOCK_PROTOTYPE, blocks, "(struct ut_layer_block){0, 1}")
    return lines + switch(SIZE_PROTOTYPE, sizes, "0")


def api_header(commands: list[Command], undeclared: list[Command]) -> list[str]:
    return [
        "#pragma once", "", '#include "vulkan_api.h"', "",
        *(f"typedef {each.returns} (VKAPI_PTR *PFN_vk{each.name})({declarations(each)});"
          for each in undeclared), "",
        "/* The hooked commands of the layer below; NULL where it lacks one. */",
        "struct ut_layer_next {", *(f"    PFN_vk{each.name} {each.name};" for each in commands),
        "};", "", "/* NULL for a value that these headers lack. */",
        *(name_prototype(enum) + ";" for enum in ENUMS), "",
        "/* The size that goes with an sType; 0 where these headers lack it. */",
        SIZE_PROTOTYPE + ";", "",
        "/* A format's texel block. Its size is 0 where that depends on the aspect. */",
        "struct ut_layer_block { uint32_t size, texels; };", BLOCK_PROTOTYPE + ";",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registry", type=Path, help="the vk.xml of the headers in use")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()

    registry = Registry(options.registry)
    undeclared = [each for each in NEWER_COMMANDS if each.name not in registry.commands]
    registry.commands.update({each.name: each for each in undeclared})
    hooked = [(hook, command) for hook in HOOKS for name in hook.commands.split()
              for command in registry.with_aliases(name)]
    header = api_header([command for _, command in hooked], undeclared)
    for name, lines in (("layer_hooks.c", hooks_source(registry, hooked)),
                        ("layer_api.c", api_source(registry)), ("layer_api.h", header)):
        (options.folder / name).write_text("\n".join([BANNER, *lines, ""]))


if __name__ == "__main__":
    main()
