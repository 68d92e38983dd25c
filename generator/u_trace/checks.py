"""Finds the mistakes in definitions, before any file is written."""
from __future__ import annotations

import re
from typing import Sequence

from .definitions import Tracepoint, TracepointArg
from .errors import DefinitionError, Origin, reject_keywords, suggestion
from .ranges import TYPES

MAX_TOGGLES = 64
MAX_TRACEPOINTS = 1 << 16
MAX_FIXED_STRING = 1 << 16
TOGGLE_COMMANDS = ("all", "help")
ROLES = ("container", "interval", "label", "pass", "draw", "dispatch", "transfer")
UNITS = ("bytes", "ns", "pixels", "id")
# One conversion of a number, spelled out or through inttypes.h, and nothing but "0x" before it.
NUMBER_FORMAT = re.compile(r'(0x(?=.*[xX]))?%[-+ #0]*\d{0,2}(\.\d{0,2})?'
                           r'([hljzt]{0,2}[diuxXpaAeEfFgG]|" *PRI[diuxX]\w+ *")')
C_KEYWORDS = frozenset("""
    auto bool break case char const continue default do double else enum extern false float for goto
    if inline int long register restrict return short signed sizeof static struct switch true
    typedef union unsigned void volatile while""".split())


def is_word(name: object) -> bool:
    """Whether it can end a C identifier."""
    return isinstance(name, str) and re.fullmatch(r"\w+", name, re.ASCII) is not None


def is_identifier(name: object) -> bool:
    return is_word(name) and not str(name)[0].isdigit() and name not in C_KEYWORDS


def is_list_of(items: object, kind: type) -> bool:
    return isinstance(items, (list, tuple)) and all(isinstance(item, kind) for item in items)


def mistake(tp: Tracepoint, cause: str, origin: Origin | None = None) -> DefinitionError:
    return DefinitionError(origin or tp.origin, f"tracepoint '{tp.name}': {cause}")


def check_tracepoints(tracepoints: Sequence[Tracepoint]) -> None:
    seen: dict[str, Tracepoint] = {}
    for tp in tracepoints:
        _check_options(tp)
        _check_args(tp)
        if tp.name in seen:
            raise mistake(tp, f"duplicate name; it is already defined at {seen[tp.name].origin}")
        if len(seen) == MAX_TRACEPOINTS:
            raise mistake(tp, f"a file has at most {MAX_TRACEPOINTS} tracepoints")
        seen[tp.name] = tp
    for tp in tracepoints:
        if clash := seen.get(f"{tp.name}_is_on"):
            raise mistake(clash, f"invalid name: trace_{clash.name}() belongs to '{tp.name}'")


def _check_options(tp: Tracepoint) -> None:
    if not is_word(tp.name) or tp.name[0].isdigit():
        raise mistake(tp, "invalid name: it must be a C identifier, in ASCII")
    for option, items, kind in (("args", tp.args, TracepointArg),
                                ("tp_struct", tp.tp_struct, TracepointArg),
                                ("tp_print", tp.tp_print, str), ("tp_flags", tp.tp_flags, str)):
        if not is_list_of(items, kind):
            raise mistake(tp, f"{option} must be a list of {kind.__name__}")
    for option, function in (("tp_perfetto", tp.tp_perfetto), ("tp_markers", tp.tp_markers)):
        if function is not None and not is_identifier(function):
            raise mistake(tp, f"{option} must name a C function, and {function!r} does not")
    if tp.tp_type is not None and tp.tp_type not in TYPES:
        raise mistake(tp, f"unknown tp_type {tp.tp_type!r}; {suggestion(str(tp.tp_type), TYPES)}")
    if tp.role is not None and tp.role not in ROLES:
        raise mistake(tp, f"unknown role {tp.role!r}; {suggestion(str(tp.role), ROLES)}")


def _check_args(tp: Tracepoint) -> None:
    for arg in (*tp.args, *tp.tp_struct):
        subject = f"argument '{arg.name}'"
        reject_keywords(arg.unknown, type(arg), arg.origin, f"tracepoint '{tp.name}': {subject}")
        if cause := _argument_fault(arg, arg in tp.args):
            raise mistake(tp, f"{subject}: {cause}", arg.origin)

    if len(tp.variable_fields) > 1 and any(arg.is_blob for arg in tp.variable_fields):
        raise mistake(tp, "a blob of variable size must be its only field of variable size")

    replaced = {entry.name for entry in tp.tp_struct
                if re.search(rf"\b{entry.name}\b", entry.var)}
    fields = [*tp.tp_struct, *(arg for arg in tp.args if arg.is_indirect
                               or (arg.c_format is not None and arg.name not in replaced))]
    offsets = [f"{arg.name}_offset" for arg in tp.variable_strings[1:]]
    _check_unique(tp, "parameter", ["ut", *(arg.var for arg in tp.args)])
    _check_unique(tp, "field", [*(arg.name for arg in fields), *offsets])


def _argument_fault(arg: TracepointArg, is_parameter: bool) -> str | None:
    if not all(isinstance(text, str) and text.strip() for text in (arg.type, arg.var)):
        return "type and var must be strings of C"
    if not is_identifier(arg.name) or (is_parameter and not is_identifier(arg.var)):
        hint = "" if is_parameter else "; give an expression a name="
        return f"invalid name: it must be a C identifier, in ASCII{hint}"
    if not all(isinstance(text, (str, type(None)))
               for text in (arg.c_format, arg.to_prim_type, arg.copy_func,
                            arg.free_prim_type_func)):
        return "c_format, to_prim_type, copy_func and free_prim_type_func must be strings"
    if not is_list_of(arg.fields, str):
        return "fields must be a list of str"
    if arg.is_indirect and (arg.is_string or not is_parameter):
        return "only an entry of args that is not a 'str' can be indirect"
    if arg.is_indirect and arg.name == "entry":
        return "invalid name: __entry is the payload, so no indirect argument can have it"
    if arg.names_range and arg.c_format is None:
        return "names_range needs a c_format"
    if arg.unit is not None and arg.unit not in UNITS:
        return f"unknown unit {arg.unit!r}; {suggestion(str(arg.unit), UNITS)}"
    if arg.unit and (arg.names_range or not NUMBER_FORMAT.fullmatch(arg.c_format or "")):
        return "a unit needs a c_format that prints one number and nothing else, such as '%u'"
    if arg.is_string and (arg.length_arg is None or not str(arg.length_arg).strip()):
        return "a string needs a length: give this 'str' a length_arg"
    if arg.is_string and not arg.is_variable_string and int(str(arg.length_arg)) > MAX_FIXED_STRING:
        return f"a numeric length_arg is at most {MAX_FIXED_STRING}"
    try:
        (arg.to_prim_type or "").format("value", backend="backend")
    except (ValueError, LookupError, AttributeError):
        return "to_prim_type takes the value as {} or {0}; write other braces twice"
    return None


def _check_unique(tp: Tracepoint, what: str, names: Sequence[str]) -> None:
    for index, name in enumerate(names):
        if name in names[:index]:
            raise mistake(tp, f"duplicate {what} '{name}'")


def check_cs_param(tp: Tracepoint) -> None:
    """For a tracepoint that takes a command stream."""
    _check_unique(tp, "parameter", ["cs", *(arg.var for arg in tp.args)])


def collect_toggles(tracepoints: Sequence[Tracepoint]) -> list[str]:
    """The toggles' names, in the order of their bits."""
    by_constant: dict[str, str] = {}
    for tp in tracepoints:
        name = tp.toggle_name
        if name is None:
            raise mistake(tp, "missing toggle: with trace_toggle_name, it needs a toggle_name")
        if not is_word(name) or name in TOGGLE_COMMANDS:
            raise mistake(tp, f"invalid toggle_name {name!r}: use ASCII letters, digits and "
                              "underscores, and neither 'all' nor 'help'")
        if (first := by_constant.setdefault(name.upper(), name)) != name:
            raise mistake(tp, f"toggle '{name}' differs from '{first}' only in case")
        if len(by_constant) > MAX_TOGGLES:
            raise mistake(tp, f"toggle '{name}' is the 65th; there are at most {MAX_TOGGLES}")
    return list(by_constant.values())


def check_defaults(defaults: Sequence[str], toggles: Sequence[str], origin: Origin) -> None:
    if isinstance(defaults, str):
        raise DefinitionError(origin, "trace_toggle_defaults must be a list of str")
    for name in defaults:
        if name not in toggles:
            raise DefinitionError(origin, f"trace_toggle_defaults: unknown toggle '{name}'; "
                                          f"{suggestion(str(name), toggles)}")
