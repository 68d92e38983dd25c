"""One generated pair of files: the checked definitions, and the names that both files use."""
from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Sequence

from .definitions import Tracepoint, TracepointArg
from .expressions import declaration


@dataclass(frozen=True)
class Unit:
    tracepoints: Sequence[Tracepoint]
    header_name: str
    ctx_param: str
    need_cs_param: bool
    additional_code: str
    toggle_variable: str | None
    toggles: Sequence[str]
    toggle_defaults: Sequence[str]

    @property
    def header_code(self) -> str:
        """additional_code ends the header, as in Mesa, unless it belongs in the source."""
        return "" if self.source_code else self.additional_code

    @property
    def source_code(self) -> str:
        """A helper of the tracepoints' own expressions may need the source's includes."""
        code = self.additional_code
        functions = set(re.findall(r"(\w+)\s*\([^()]*\)\s*\{", code))
        is_helper = any(functions & _names_in_expressions(tp) for tp in self.tracepoints)
        return code if is_helper or _defines_symbols(code) else ""

    def takes_cs(self, tp: Tracepoint) -> bool:
        return self.need_cs_param and tp.need_cs_param

    def toggle_constant(self, toggle: str | None) -> str:
        return f"{self.toggle_variable}_{toggle}".upper()

    def parameters(self, tp: Tracepoint) -> list[tuple[str, str]]:
        """The types and names of what trace_NAME() takes after `ut`."""
        cs = [("void *", "cs")] if self.takes_cs(tp) else []
        return cs + [(_parameter_type(arg), arg.var) for arg in tp.args]

    def recorder_name(self, tp: Tracepoint) -> str:
        """Holds the header's name, so that two files in one program may share a tracepoint's."""
        stem = re.sub(r"\W", "_", self.header_name.rsplit(".", 1)[0], flags=re.ASCII)
        return f"__trace_{stem}_{tp.name}"

    def recorder_prototype(self, tp: Tracepoint) -> str:
        parameters = ["struct u_trace *ut", "uint32_t __outputs",
                      *(declaration(*parameter) for parameter in self.parameters(tp))]
        return f"void {self.recorder_name(tp)}({', '.join(parameters)})"


def _names_in_expressions(tp: Tracepoint) -> set[str]:
    expressions: list[object] = [*(tp.tp_print or [])[1:], *tp.tp_flags,
                                 *(arg.var for arg in tp.tp_struct)]
    for arg in (*tp.args, *tp.tp_struct):
        expressions += [arg.to_prim_type, arg.copy_func, arg.length_arg,
                        arg.free_prim_type_func]
    return set(re.findall(r"\w+", " ".join(map(str, expressions))))


def _defines_symbols(code: str) -> bool:
    """Whether C code defines a variable, or a function that is not inline."""
    code = re.sub(r'(?ms)/\*.*?\*/|//.*?$|"(?:\\.|[^"])*"|^[ \t]*#(?:\\\n|[^\n])*', " ", code)
    for brackets, mark in ((r"\{[^{}]*\}", "@"), (r"\([^()]*\)", "$")):
        while re.search(brackets, code):
            code = re.sub(brackets, mark, code)
    for declaration_ in re.findall(r"[^;]*?(?:\$\s*@|;)", code):
        words = set(re.findall(r"\w+", declaration_))
        if declaration_.endswith("@"):
            if not any("inline" in word.lower() for word in words):
                return True
        elif ("=" in declaration_ or ("static" in words and "$" not in declaration_)) \
                and not {"static", "const"} <= words:
            return True
    return False


def _parameter_type(arg: TracepointArg) -> str:
    if arg.is_indirect:
        return "struct u_trace_address"
    if arg.is_blob:
        return f"const {arg.type} *"
    return "const char *" if arg.is_string else arg.type
