"""What a definition file declares. Creating an object registers it, as Mesa's files expect."""
from __future__ import annotations

import enum
from typing import Any, Sequence, TypeVar

from .errors import Origin, reject_keywords

Item = TypeVar("Item")

HEADERS: list[Header] = []
FORWARD_DECLS: list[ForwardDecl] = []
DEFINED: list[Tracepoint] = []
# The same by name, which is how Mesa's files look them up.
TRACEPOINTS: dict[str, Tracepoint] = {}


class HeaderScope(enum.IntFlag):
    """Which generated files include a header."""

    HEADER = 1
    SOURCE = 2
    PERFETTO = 4


class Header:
    """An #include in the generated files."""

    def __init__(self, hdr: str, scope: HeaderScope = HeaderScope.HEADER,
                 **unknown: object) -> None:
        reject_keywords(unknown, Header, Origin(), f"Header '{hdr}'")
        self.hdr = hdr
        self.scope = scope
        HEADERS.append(self)


class ForwardDecl:
    """A declaration, without its semicolon, at the top of the generated header."""

    def __init__(self, decl: str, **unknown: object) -> None:
        reject_keywords(unknown, ForwardDecl, Origin(), f"ForwardDecl '{decl}'")
        self.decl = decl
        FORWARD_DECLS.append(self)


class TracepointArg:
    """A parameter or a stored field. It is checked with each tracepoint that uses it."""

    def __init__(self, type: str, var: str, c_format: str | None = None, name: str | None = None,
                 to_prim_type: str | None = None, length_arg: str | int | None = None,
                 copy_func: str | None = None, is_indirect: bool = False,
                 perfetto_field: str | bool | None = None, fuzzy_hash: object = None,
                 names_range: bool = False, unit: str | None = None,
                 free_prim_type_func: str | None = None, **unknown: object) -> None:
        self.type = type
        self.var = var
        self.c_format = c_format
        self.name = var if name is None else name
        self.to_prim_type = to_prim_type
        self.length_arg = length_arg
        self.copy_func = copy_func
        self.is_indirect = is_indirect
        self.perfetto_field = perfetto_field
        self.fuzzy_hash = fuzzy_hash
        self.names_range = names_range
        self.unit = unit
        self.free_prim_type_func = free_prim_type_func
        self.fields: Sequence[str] = []
        self.unknown = unknown
        self.origin = Origin()

    @property
    def is_string(self) -> bool:
        """Older files write a string as a char with a length."""
        return self.type == "str" or (self.type == "char" and self.length_arg is not None)

    @property
    def is_variable_string(self) -> bool:
        return self.is_string and not str(self.length_arg).strip().isdigit()

    @property
    def is_blob(self) -> bool:
        return isinstance(self, TracepointArgBlob)

    @property
    def has_variable_size(self) -> bool:
        if self.is_blob:
            return not str(self.length_arg).startswith("sizeof")
        return self.is_variable_string


class TracepointArgStruct(TracepointArg):
    """An argument whose members, `fields`, are the arguments of its `c_format`."""

    def __init__(self, type: str, var: str, c_format: str | None = None, name: str | None = None,
                 to_prim_type: str | None = None, length_arg: str | int | None = None,
                 copy_func: str | None = None, is_indirect: bool = False,
                 perfetto_field: str | bool | None = None, fuzzy_hash: object = None,
                 names_range: bool = False, fields: Sequence[str] = (), unit: str | None = None,
                 free_prim_type_func: str | None = None, **unknown: object) -> None:
        super().__init__(type, var, c_format, name, to_prim_type, length_arg, copy_func,
                         is_indirect, perfetto_field, fuzzy_hash, names_range, unit,
                         free_prim_type_func, **unknown)
        self.fields = fields


class TracepointArgBlob(TracepointArg):
    """A struct that is passed by pointer. `length_arg` bytes of it are stored, and `to_prim_type`
    gets a pointer to them."""

    def __init__(self, type: str, var: str, c_format: str, to_prim_type: str, length_arg: str,
                 copy_func: str = "memcpy", free_prim_type_func: str | None = None,
                 **unknown: object) -> None:
        super().__init__(type, var, c_format, to_prim_type=to_prim_type, length_arg=length_arg,
                         copy_func=copy_func, free_prim_type_func=free_prim_type_func)
        self.unknown = unknown


class Tracepoint:
    """An event, which the program records by calling trace_NAME()."""

    def __init__(self, name: str, args: Sequence[TracepointArg] | None = (),
                 toggle_name: str | None = None, tp_struct: Sequence[TracepointArg] | None = None,
                 tp_print: Sequence[str] | None = None, tp_perfetto: str | None = None,
                 tp_markers: str | None = None, tp_flags: Sequence[str] | None = (),
                 need_cs_param: bool = True, tp_type: str | None = None, end_of_pipe: bool = False,
                 role: str | None = None, **unknown: object) -> None:
        self.origin = Origin()
        reject_keywords(unknown, Tracepoint, self.origin, f"tracepoint '{name}'")
        self.name = name
        self.args = _arguments(args)
        self.toggle_name = toggle_name
        self.tp_struct = _arguments(tp_struct)
        if tp_struct is None and isinstance(args, (list, tuple)):
            # Arguments written as lists have no format, and are stored all the same.
            self.tp_struct = _arguments([arg for arg in args if _is_listed(arg)])
        self.tp_print = _snapshot(tp_print)
        self.tp_perfetto = tp_perfetto
        self.tp_markers = tp_markers
        self.tp_flags = _snapshot(tp_flags)
        self.need_cs_param = need_cs_param
        self.tp_type = tp_type
        self.end_of_pipe = end_of_pipe
        self.role = role
        DEFINED.append(self)
        TRACEPOINTS[str(name)] = self

    def can_generate_print(self) -> bool:
        """A file replaces this to leave the tracepoint's fields out of every output."""
        return True

    @property
    def formatted_args(self) -> list[TracepointArg]:
        """In older files tp_struct repeats an argument; that entry then stands for it."""
        repeated = {entry.name for entry in self.tp_struct}
        return [arg for arg in self.args if arg.c_format is not None and arg.name not in repeated]

    @property
    def stored(self) -> list[TracepointArg]:
        """The payload's fields, in the order in which they are filled."""
        return [*self.tp_struct, *(arg for arg in self.formatted_args if not arg.is_indirect)]

    @property
    def printed(self) -> list[TracepointArg]:
        return [*self.formatted_args, *(arg for arg in self.tp_struct if arg.c_format is not None)]

    @property
    def indirects(self) -> list[TracepointArg]:
        return [arg for arg in self.args if arg.is_indirect]

    @property
    def variable_strings(self) -> list[TracepointArg]:
        return [arg for arg in self.stored if arg.is_variable_string]

    @property
    def variable_fields(self) -> list[TracepointArg]:
        """The variable-length strings, or the one blob of variable size."""
        return [arg for arg in self.stored if arg.has_variable_size]


def _is_listed(arg: object) -> bool:
    """The oldest files write [type, name], and in tp_struct [type, name, expression]."""
    return isinstance(arg, (list, tuple)) and len(arg) in (2, 3)


def _arguments(items: Any) -> Sequence[TracepointArg]:
    if not isinstance(items, (list, tuple)):
        return _snapshot(items)
    return [TracepointArg(item[0], item[-1], name=item[1]) if _is_listed(item) else item
            for item in items]


def _snapshot(items: Sequence[Item] | None) -> Sequence[Item]:
    """Files reuse and extend their lists. Anything but a list is left for the checks to name."""
    return list(items) if isinstance(items, list) else items or []
