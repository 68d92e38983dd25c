"""The generated header: payloads, toggles and the inline trace_NAME() functions."""
from __future__ import annotations

from .definitions import FORWARD_DECLS, HeaderScope, Tracepoint, TracepointArg
from .expressions import declaration, function, guarded, includes, indent
from .unit import Unit

INLINE = "static inline __attribute__((always_inline, unused))"
MAX_LAZY_ARGUMENTS = 32

# Mesa's drivers rely on their generated header to bring in all that Mesa's u_trace.h does.
_LIBRARY_HEADER = ['#if __has_include("util/perf/u_trace.h")', '#include "util/perf/u_trace.h"',
                   "#endif", "#include <utrace/gpu.h>", "#include <utrace/lazy_call.h>"]


def render_header(unit: Unit) -> str:
    lines = ["#include <inttypes.h>", "#include <stdbool.h>", "#include <string.h>", "",
             *includes(HeaderScope.HEADER), "",
             *_LIBRARY_HEADER, "", "U_TRACE_BEGIN_DECLS", "",
             *(f"{forward.decl};" for forward in FORWARD_DECLS), "", *_toggles(unit),
             "#pragma GCC diagnostic push", "#ifndef __clang__",
             '#pragma GCC diagnostic ignored "-Wpacked-not-aligned"', "#endif", ""]
    for tp in unit.tracepoints:
        lines += [*_payload(tp), *_perfetto_callback(unit, tp), *_entry_points(unit, tp)]
    return guarded([*lines, "#pragma GCC diagnostic pop", "", "U_TRACE_END_DECLS", "",
                    unit.header_code, ""])


def _toggles(unit: Unit) -> list[str]:
    if unit.toggle_variable is None:
        return []
    return [
        *(f"#define {unit.toggle_constant(toggle)} (UINT64_C(1) << {bit})"
          for bit, toggle in enumerate(unit.toggles)),
        "",
        f"extern uint64_t {unit.toggle_variable};",
        "",
        f"/* Applies {unit.toggle_variable.upper()}, the first time that it is called. */",
        f"void {unit.toggle_variable}_config_variable(void);",
        "",
        '/* Applies words such as "-all,+name", from any thread. False if one is unknown. */',
        f"bool {unit.toggle_variable}_set(const char *words);",
        "",
    ]


def _member(arg: TracepointArg) -> str:
    if arg.is_blob:
        size = "" if arg.has_variable_size else arg.length_arg
        return f"__extension__ uint8_t {arg.name}[{size}] __attribute__((aligned(8)));"
    if arg.is_variable_string:
        return f"__extension__ char {arg.name}[];"
    if arg.is_string:
        return f"char {arg.name}[{arg.length_arg} + 1];"
    return f"{declaration(arg.type, arg.name)};"


def _payload(tp: Tracepoint) -> list[str]:
    members = [_member(arg) for arg in tp.stored if not arg.has_variable_size]
    members += [f"uint32_t {arg.name}_offset; /* of the string, from this struct's start */"
                for arg in tp.variable_strings[1:]]
    members = members or ["char __empty;"]
    members += [_member(arg) for arg in tp.variable_fields[:1]]
    # A batch aligns payloads to 8 bytes, whatever their members would like.
    return ["#pragma pack(push, 8)", f"struct trace_{tp.name} {{", *indent(members), "};",
            "#pragma pack(pop)", ""]


def _perfetto_callback(unit: Unit, tp: Tracepoint) -> list[str]:
    if tp.tp_perfetto is None:
        return []
    return ["#ifdef HAVE_PERFETTO",
            f"void {tp.tp_perfetto}({unit.ctx_param}, uint64_t ts_ns, uint16_t tp_idx,",
            f"    const void *flush_data, const struct trace_{tp.name} *payload, "
            "const void *indirect);",
            "#endif", ""]


def _entry_points(unit: Unit, tp: Tracepoint) -> list[str]:
    outputs = "__atomic_load_n(&ut->utctx->enabled_traces, __ATOMIC_RELAXED)"
    toggle = ""
    if unit.toggle_variable is not None:
        toggle = (f" && (__atomic_load_n(&{unit.toggle_variable}, __ATOMIC_RELAXED) & "
                  f"{unit.toggle_constant(tp.toggle_name)})")
    parameters = unit.parameters(tp)
    declared = ", ".join(["struct u_trace *ut", *(declaration(*each) for each in parameters)])
    passed = ", ".join(["ut", "__outputs", *(name for _, name in parameters)])
    return [
        f"{unit.recorder_prototype(tp)};", "",
        *function(f"{INLINE} bool\ntrace_{tp.name}_is_on(const struct u_trace *ut)",
                  [f"return {outputs}{toggle};"]),
        *function(f"{INLINE} void\ntrace_{tp.name}({declared})",
                  [f"const uint32_t __outputs = {outputs};",
                   f"if (__builtin_expect(__outputs{toggle}, 0))",
                   f"    {unit.recorder_name(tp)}({passed});"]),
        *_lazy_macro(tp, declared, ["ut", *(name for _, name in parameters)]),
    ]


def _lazy_macro(tp: Tracepoint, declared: str, names: list[str]) -> list[str]:
    """Skips the arguments while the tracepoint is off: see <utrace/lazy_call.h>."""
    if not tp.args or len(names) > MAX_LAZY_ARGUMENTS:
        return []
    marker = f"U_TRACE_TAKES_{tp.name}_"
    return [*function(f"{INLINE} void\ntrace_{tp.name}_now_({declared})",
                      [f"trace_{tp.name}({', '.join(names)});"]),
            f"#define {marker}{len(names)} U_TRACE_LAZY_MATCH_",
            f"#define trace_{tp.name}(...) U_TRACE_LAZY_(trace_{tp.name}, {marker}, __VA_ARGS__)",
            ""]
