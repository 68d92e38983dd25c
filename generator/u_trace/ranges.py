"""Decides which tracepoints start and end a range, and what the range is called."""
from __future__ import annotations

from typing import NamedTuple, Sequence

from .definitions import Tracepoint, TracepointArg

MARKER = "u_tracepoint_type_marker"
BEGIN = "u_tracepoint_type_begin_range"
END = "u_tracepoint_type_end_range"
TYPES = (MARKER, BEGIN, END)

_TYPE_OF_WORD = {"start": BEGIN, "begin": BEGIN, "end": END}


class Pairing(NamedTuple):
    type: str
    range_name: str
    begin: Tracepoint | None = None  # the first start of the same range, unless this is it
    role: str | None = None  # the range's, whichever of its tracepoints states it


class _Half(NamedTuple):
    type: str
    prefix: str
    range_name: str


def _half(tp: Tracepoint) -> _Half:
    """What a tracepoint would be, if it had a partner."""
    words = tp.name.split("_")
    for index, word in enumerate(words):
        kind = _TYPE_OF_WORD.get(word)
        before, after = "_".join(words[:index]), "_".join(words[index + 1:])
        if kind and after and tp.tp_type in (None, kind):
            return _Half(kind, before, after)
        if kind and before and tp.tp_type == kind:
            return _Half(kind, "", before)
    return _Half(tp.tp_type or MARKER, "", tp.name)


def pair_tracepoints(tracepoints: Sequence[Tracepoint]) -> dict[str, Pairing]:
    halves = [(tp, _half(tp)) for tp in tracepoints]
    first = {half: tp for tp, half in reversed(halves)}
    roles = {half[1:]: tp.role for tp, half in reversed(halves) if tp.role}
    pairings = {}
    for tp, half in halves:
        begin, end = first.get(half._replace(type=BEGIN)), first.get(half._replace(type=END))
        if half.type != MARKER and (tp.tp_type or (begin and end)):
            pairings[tp.name] = Pairing(half.type, half.range_name, None if begin is tp else begin,
                                        tp.role or roles.get(half[1:]))
        else:
            pairings[tp.name] = Pairing(MARKER, tp.name, role=tp.role)
    return pairings


def label_of(tp: Tracepoint) -> TracepointArg | None:
    """The argument whose value is shown as the range's name."""
    chosen = [arg for arg in tp.printed if arg.names_range]
    if "annotation" in tp.name:
        chosen += [arg for arg in tp.printed if arg.is_string]
        chosen += [arg for arg in tp.printed if arg.type.replace(" ", "").endswith("char*")]
    return chosen[0] if chosen else None
