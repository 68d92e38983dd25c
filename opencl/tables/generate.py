"""Writes the OpenCL layer's hooks, and its table for the loader."""
from __future__ import annotations

import argparse
from pathlib import Path

from hooks import HOOKS, Hook
from prototypes import Function, read_functions
from ranges import RANGES, TOGGLES, Range

HEADERS = ["capture/switches", "cl_tracepoints", "collector", "enqueue", "hooks",
           "interpose/polling", "interpose/thread_times", "kernels", "queues"]


def define(function: Function, prefix: str, body: list[str], attributes: str = "") -> str:
    statements = "".join(f"    {line};\n" for line in body)
    return (f"static {attributes}{function.returns} CL_API_CALL {prefix}_{function.name}"
            f"({', '.join(function.declarations)})\n{{\n{statements}}}\n")


def arguments(function: Function) -> str:
    return ", ".join(function.parameters)


def next_call(function: Function) -> str:
    return f"ut_cl_next.{function.name}({arguments(function)})"


def succeeded(function: Function) -> str:
    return "result == CL_SUCCESS" if function.returns == "cl_int" else "result"


def toggle_bit(toggle: str) -> str:
    return f"UTRACE_CL_TRACEPOINT_{toggle.upper()}"


def plain_hook(hook: Hook, function: Function) -> str:
    call = (hook.instead or next_call(function)).replace("$arguments", arguments(function))
    body = [
        *hook.before,
        *([f'U_TRACE_SCOPE_WITH(({hook.scope}), "{function.name}")'] if hook.scope else []),
        f"{function.returns} result = {call}",
        *hook.after,
        *([f"if ({succeeded(function)}) {{ {hook.on_success}; }}"] if hook.on_success else []),
        "return result",
    ]
    if not hook.only_if:
        return define(function, "hook", body)
    # The rare case is out of line, so that the common one is a comparison and a jump.
    return (define(function, "rare", body, "__attribute__((noinline)) ") + "\n" +
            define(function, "hook", [f"return {hook.only_if} ? rare_{function.name}"
                                      f"({arguments(function)}) : {next_call(function)}"]))


def recorder(of: Range) -> str:
    """The toggle was read when the command was enqueued, so both events are recorded regardless."""
    return (f"static void record_{of.name}(struct u_trace *ut, const struct ut_cl_work *work)\n{{\n"
            "    const uint32_t outputs = u_trace_enabled_types(ut->utctx);\n"
            f"    __trace_cl_tracepoints_start_{of.name}(ut, outputs, work);\n"
            f"    __trace_cl_tracepoints_end_{of.name}(ut, outputs);\n}}\n")


def enqueue_hook(of: Range, function: Function) -> str:
    """A call that blocks is both a submit and a wait, and so has one scope inside the other."""
    name = function.name
    blocking = next((each for each in function.parameters if each.startswith("blocking")), None)
    call = f"result = {next_call(function)}"
    if blocking:
        call = (f"if ({blocking}) {{ U_TRACE_SCOPE_WITH((U_TRACE_ROLE(WAIT_GPU)), "
                f'"{name} (blocking)"); {call}; }} else {call}')
    return define(function, "hook", [
        "struct ut_cl_enqueue enqueue",
        *([f"if ({blocking}) ut_thread_times_sample()"] if blocking else []),
        f"ut_cl_enqueue_begin(&enqueue, command_queue, {toggle_bit(of.toggle)}, event)",
        f'U_TRACE_SCOPE_SUBMIT("{name}", enqueue.command.submission_id)',
        "event = enqueue.event",
        f"{function.returns} result",
        call,
        f"if (enqueue.track && {succeeded(function)}) {{ "
        f"enqueue.command.work = {of.functions[name]}; "
        f"ut_cl_enqueue_end(&enqueue, record_{of.name}); }}",
        *([f"if ({blocking}) ut_cl_collector_after_wait()"] if blocking else []),
        "return result",
    ])


def toggles_init() -> str:
    """An enqueue reads its toggle once, so `utrace top` may switch them all."""
    offers = (f'    ut_switch_offer("{name}", "{description}", &utrace_cl_tracepoint, '
              f"UTRACE_CL_TRACEPOINT_{name.upper()});" for name, description in TOGGLES.items())
    return "\n".join(["void ut_cl_toggles_init(void)", "{",
                      "    utrace_cl_tracepoint_config_variable();", *offers, "}", ""])


def source(functions: dict[str, Function]) -> list[str]:
    hooks = {name: plain_hook(hook, functions[name])
             for hook in HOOKS for name in hook.functions.split()}
    hooks |= {name: enqueue_hook(each, functions[name])
              for each in RANGES for name in each.functions}
    return [
        "/* Generated: do not edit. */", "#include <utrace/cpu.h>", "",
        *(f'#include "{name}.h"' for name in HEADERS), "",
        *map(recorder, RANGES), *hooks.values(), toggles_init(),
        "const cl_icd_dispatch ut_cl_hooks = {",
        *(f"    .{name} = hook_{name}," for name in hooks), "};", "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("compiler", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    options.output.write_text("\n".join(source(read_functions(options.compiler))))


if __name__ == "__main__":
    main()
