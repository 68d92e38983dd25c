"""The generated source, valid as C and C++: descriptors, and the code that records and prints."""
from __future__ import annotations

import itertools
import re
from typing import NamedTuple

from .definitions import HeaderScope, Tracepoint, TracepointArg
from .expressions import (BANNER, function, includes, indent, indirect_size, load_indirects,
                          printed_values, resolve_strings, with_printed_values)
from .ranges import Pairing, label_of, pair_tracepoints
from .unit import Unit

# One integer conversion, spelled out or through inttypes.h, between plain text.
_INTEGER_FORMAT = re.compile(r'[^%"\\]*%[#0]?\d{0,2}([hljzt]{0,2}[diuxX]|" *PRI[diuxX]\w+ *")'
                             r'[^%"\\]*')


class _Field(NamedTuple):
    name: str
    format: str
    values: list[str]
    flags: str
    is_integer: bool = False
    to_free: TracepointArg | None = None  # the argument, where its printed value is to be freed


def render_source(unit: Unit) -> str:
    lines = [BANNER, f'#include "{unit.header_name}"', "",
             "#include <assert.h>", "#include <stdlib.h>", "", *includes(HeaderScope.SOURCE), "",
             "#include <utrace/tracepoint.h>", "", unit.source_code, "",
             *_marker_prototypes(unit), *_toggles(unit), *_caches(unit)]
    pairings = pair_tracepoints(unit.tracepoints)
    # A descriptor follows the one that it points to: C++ cannot declare a static one ahead.
    for index, tp in sorted(enumerate(unit.tracepoints),
                            key=lambda each: pairings[each[1].name].begin is not None):
        lines += [*_printer(tp), *_perfetto_thunk(unit, tp),
                  *_descriptor(tp, index, pairings[tp.name]), *_recorder(unit, tp)]
    return "\n".join(lines)


def _marker_prototypes(unit: Unit) -> list[str]:
    names = dict.fromkeys(tp.tp_markers for tp in unit.tracepoints if tp.tp_markers)
    return [f"__attribute__((format(printf, 3, 4)))\n"
            f"void {name}(struct u_trace_context *utctx, void *cs, const char *format, ...);\n"
            for name in names]


def _toggles(unit: Unit) -> list[str]:
    variable = unit.toggle_variable
    if variable is None:
        return []
    defaults = " |\n    ".join(unit.toggle_constant(toggle) for toggle in unit.toggles
                               if toggle in unit.toggle_defaults) or "0"
    return [
        f"uint64_t {variable} =\n    {defaults};", "",
        "static const char *const __toggle_names[] = {",
        *indent(f'"{toggle}",' for toggle in unit.toggles), "    NULL,", "};", "",
        "static struct u_trace_toggles __toggles = {",
        f'    "{variable.upper()}", __toggle_names, {len(unit.toggles)},',
        f"    {defaults},", f"    &{variable}, false,", "};", "",
        *function(f"void {variable}_config_variable(void)",
                  ["u_trace_toggles_configure(&__toggles);"]),
        *function(f"bool {variable}_set(const char *words)",
                  ["return u_trace_toggles_set(&__toggles, words);"]),
    ]


def _caches(unit: Unit) -> list[str]:
    """The retiring thread reads these for every event. They get cache lines of their own, since
    they would otherwise lie beside variables that the program's threads keep writing."""
    if not unit.tracepoints:
        return []
    return ["static struct __attribute__((aligned(128))) {",
            f"    struct u_tracepoint_cache *of[{len(unit.tracepoints)}];", "} __caches;", ""]


def _fields(tp: Tracepoint) -> list[_Field]:
    if not tp.can_generate_print():
        return []
    if tp.tp_print:
        text, *values = tp.tp_print
        return [_Field("unstructured", text, [resolve_strings(tp, value) for value in values],
                       "U_TRACE_FIELD_UNSTRUCTURED")]
    label = label_of(tp)
    return [_Field(arg.name, str(arg.c_format), [printed_values(tp, arg)],
                   " | ".join(["U_TRACE_FIELD_NAMES_RANGE"] * (arg is label)
                              + ["U_TRACE_FIELD_INDIRECT"] * arg.is_indirect
                              + ["U_TRACE_FIELD_GROUPS"] * bool(arg.fuzzy_hash)
                              + [f"U_TRACE_FIELD_UNIT({str(arg.unit).upper()})"] * bool(arg.unit))
                   or "0",
                   not arg.fields and not arg.free_prim_type_func
                   and bool(_INTEGER_FORMAT.fullmatch(str(arg.c_format))),
                   arg if arg.free_prim_type_func else None)
            for arg in tp.printed]


def _print_field(tp: Tracepoint, field: _Field) -> list[str]:
    def call(values: list[str]) -> str:
        return ", ".join([f'u_trace_print_field(__ut_printer, "{field.format}"', *values]) + ");"

    return with_printed_values(tp, [field.to_free], call) if field.to_free else [call(field.values)]


def _print_calls(tp: Tracepoint, fields: list[_Field]) -> list[str]:
    lines = []
    for are_integers, group in itertools.groupby(fields, lambda field: field.is_integer):
        if not are_integers:
            lines += [line for field in group for line in _print_field(tp, field)]
            continue
        values = [f"(uint64_t)({field.values[0]})," for field in group]
        call = f"u_trace_print_integers(__ut_printer, __ut_values, {len(values)});"
        lines += ["{", *indent(["const uint64_t __ut_values[] = {", *indent(values), "};", call]),
                  "}"]
    return lines


def _printer(tp: Tracepoint) -> list[str]:
    fields = _fields(tp)
    if not fields:
        return []
    return [
        f"static const struct u_tracepoint_field __fields_{tp.name}[] = {{",
        *indent(f'{{"{field.name}", "{field.format}", {field.flags}}},' for field in fields),
        "};", "",
        *function(f"static void __print_{tp.name}(struct u_trace_field_printer *__ut_printer,\n"
                  "    const void *__ut_payload, const void *__ut_indirect)",
                  [f"const struct trace_{tp.name} *__entry = "
                   f"(const struct trace_{tp.name} *)__ut_payload;",
                   "(void)__entry;", "(void)__ut_indirect;", *load_indirects(tp),
                   *_print_calls(tp, fields)]),
    ]


def _perfetto_thunk(unit: Unit, tp: Tracepoint) -> list[str]:
    """Calling the driver's function through another type would be undefined."""
    if tp.tp_perfetto is None:
        return []
    context_type = re.sub(r"(?<=[*\s])\w+$", "", unit.ctx_param.strip()).strip()
    return [
        "#ifdef HAVE_PERFETTO",
        *function(f"static void __perfetto_{tp.name}(void *pctx, uint64_t ts_ns, uint16_t tp_idx,\n"
                  "    const void *flush_data, const void *payload, const void *indirect)",
                  [f"{tp.tp_perfetto}(({context_type})pctx, ts_ns, tp_idx, flush_data,",
                   f"    (const struct trace_{tp.name} *)payload, indirect);"]),
        "#else", f"#define __perfetto_{tp.name} NULL", "#endif", "",
    ]


def _descriptor(tp: Tracepoint, index: int, pairing: Pairing) -> list[str]:
    flags = [f"({flag})" for flag in tp.tp_flags] + ["U_TRACE_END_OF_PIPE"] * bool(tp.end_of_pipe)
    count = len(_fields(tp))
    members = {
        "name": f'"{tp.name}"',
        "payload_sz": f"sizeof(struct trace_{tp.name})" if tp.stored else "0",
        "indirect_sz": indirect_size(tp.indirects),
        "flags": " | ".join(f"(uint32_t){flag}" for flag in flags) or "0",
        "tp_idx": index,
        "print": "NULL",
        "print_json": "U_TRACE_DESCRIPTOR_EXTENDED",
        "perfetto": f"__perfetto_{tp.name}" if tp.tp_perfetto else "NULL",
        "type": pairing.type,
        "range_name": f'"{pairing.range_name}"',
        "begin": f"&__tp_{pairing.begin.name}.base" if pairing.begin else "NULL",
        "field_count": count,
        "fields": f"__fields_{tp.name}" if count else "NULL",
        "print_fields": f"__print_{tp.name}" if count else "NULL",
        "cache": f"&__caches.of[{index}]",
    }
    base = [f"/* {member} */ {value}," for member, value in members.items()]
    return [f"static const struct u_tracepoint_ext __tp_{tp.name} = {{",
            *indent(["{", *indent(base), "},", "/* size */ sizeof(struct u_tracepoint_ext),",
                     f"/* role */ U_TRACE_ROLE_{(pairing.role or 'none').upper()},"]),
            "};", ""]


def _counts_terminator(arg: TracepointArg) -> bool:
    """`len + 1` is a size that leaves room for the NUL. `len` does not, and loses no byte here."""
    return re.search(r"\+\s*1[uUlL]*[\s)]*$|^[\s(]*1[uUlL]*\s*\+", str(arg.length_arg)) is not None


def _measure(tp: Tracepoint) -> list[str]:
    lines = []
    for arg in tp.variable_fields:
        length = f"__length_{arg.name}"
        lines.append(f"size_t {length} = (size_t)({arg.length_arg});")
        if arg.is_string and _counts_terminator(arg):
            lines.append(f"{length} -= {length} != 0;")
    return lines


def _room(fields: list[TracepointArg]) -> str:
    return " + ".join(f"__length_{arg.name}" if arg.is_blob
                      else f"u_trace_string_room(__length_{arg.name})" for arg in fields) or "0"


def _store_string(tp: Tracepoint, arg: TracepointArg, value: str) -> list[str]:
    lines = []
    target, length = f"__entry->{arg.name}", str(arg.length_arg)
    size = length
    if arg.is_variable_string:
        length = f"__length_{arg.name}"
        size = f"u_trace_string_read_size({length}){' + 1' if _counts_terminator(arg) else ''}"
        if before := tp.variable_strings[:tp.variable_strings.index(arg)]:
            lines.append(f"{target}_offset = "
                         f"(uint32_t)(sizeof(*__entry) + {_room(before)});")
            target = f"(char *)__entry + {target}_offset"
    if arg.copy_func in (None, "strncpy"):
        return [*lines, f"u_trace_string_copy({target}, {value}, {length});"]
    return [*lines, f"{arg.copy_func}({target}, {value}, {size});",
            f"u_trace_string_end({target}, {length});"]


def _store(tp: Tracepoint, arg: TracepointArg) -> list[str]:
    value = resolve_strings(tp, arg.var)
    if arg.is_string:
        return _store_string(tp, arg, value)
    if arg.copy_func is None:
        return [f"__entry->{arg.name} = {value};"]
    size = f"__length_{arg.name}" if arg.has_variable_size else arg.length_arg
    length = "" if size is None else f", {size}"
    return [f"{arg.copy_func}(__entry->{arg.name}, {value}{length});"]


def _append(tp: Tracepoint, cs: str) -> list[str]:
    lines = []
    call = f"u_trace_append(ut, {cs}, &__tp_{tp.name}.base)"
    arrays = "NULL, NULL"
    if tp.indirects:
        arrays = "__addresses, __sizes"
        lines = [
            *(f'static_assert(sizeof({arg.type}) <= UINT8_MAX, "{tp.name}: the indirect argument '
              f'{arg.name} is larger than 255 bytes");' for arg in tp.indirects),
            "const struct u_trace_address __addresses[] = "
            f"{{{', '.join(arg.var for arg in tp.indirects)}}};",
            "static const uint8_t __sizes[] = "
            f"{{{', '.join(f'sizeof({arg.type})' for arg in tp.indirects)}}};",
        ]
    if tp.indirects or tp.variable_fields:
        call = (f"u_trace_appendv(ut, {cs}, &__tp_{tp.name}.base, "
                f"(unsigned)({_room(tp.variable_fields)}), {len(tp.indirects)}, {arrays})")
    return [*lines, f"struct trace_{tp.name} *__entry = NULL;",
            "if (__outputs & U_TRACE_TYPE_REQUIRE_QUEUING)",
            f"    __entry = (struct trace_{tp.name} *){call};"]


def _with_marker(tp: Tracepoint, cs: str, stores: list[str]) -> list[str]:
    """A marker is made from a payload, so it needs a spare one where no event was recorded."""
    shown = [arg for arg in tp.printed if not arg.is_indirect and not arg.is_blob]
    text = ",".join(f"{arg.name}={arg.c_format}" for arg in shown)
    start = f'{tp.tp_markers}(ut->utctx, {cs}, "{tp.name}({text})"'
    call = with_printed_values(tp, shown, lambda values: ", ".join([start, *values]) + ");")
    marker = ["if (__outputs & U_TRACE_TYPE_MARKERS) {", *indent(call), "}"]
    payload = f"struct trace_{tp.name}"
    if not stores:
        return ["(void)__entry;", *marker]
    unwanted = ["if (!__entry && !(__outputs & U_TRACE_TYPE_MARKERS))", "    return;"]
    if not tp.variable_fields:
        return [*unwanted, f"{payload} __spare;", "if (!__entry)", "    __entry = &__spare;",
                *stores, *marker]
    return [*unwanted, "void *__spare = NULL;", "if (!__entry)",
            f"    __entry = ({payload} *)(__spare = "
            f"malloc(sizeof(*__entry) + {_room(tp.variable_fields)}));",
            "if (!__entry)", "    return;", *stores, *marker, "free(__spare);"]


def _recorder(unit: Unit, tp: Tracepoint) -> list[str]:
    cs = "cs" if unit.takes_cs(tp) else "NULL"
    body = [f"(void){arg.var};" for arg in tp.args if arg not in tp.stored]
    body += [*_measure(tp), *_append(tp, cs)]
    stores = [line for arg in tp.stored for line in _store(tp, arg)]
    if tp.tp_markers:
        body += _with_marker(tp, cs, stores)
    elif stores:
        body += ["if (!__entry)", "    return;", *stores]
    else:
        body += ["(void)__entry;"]
    return function(unit.recorder_prototype(tp), body)
