"""Checks what has been defined, and writes the files."""
from __future__ import annotations

import os
from pathlib import Path
from typing import Mapping, Sequence

from . import checks
from .definitions import DEFINED
from .errors import DefinitionError, Origin, reject_keywords
from .header import render_header
from .perfetto import render_perfetto_header
from .source import render_source
from .unit import Unit

# The headers of the units generated so far; the Perfetto header includes the last.
_header_names: list[str] = []


def utrace_generate(cpath: str | Path | None, hpath: str | Path | None,
                    ctx_param: str = "void *pctx", trace_toggle_name: str | None = None,
                    trace_toggle_defaults: Sequence[str] = (), additional_code: str = "",
                    need_cs_param: bool = True, **unknown: object) -> None:
    """Writes the source and the header for every tracepoint defined so far."""
    origin = Origin()
    reject_keywords(unknown, utrace_generate, origin, "utrace_generate")
    checks.check_tracepoints(DEFINED)
    toggles = []
    if trace_toggle_name is not None:
        _require_identifier("trace_toggle_name", trace_toggle_name, origin)
        toggles = checks.collect_toggles(DEFINED)
        checks.check_defaults(trace_toggle_defaults, toggles, origin)

    header_name = Path(hpath).name if hpath else f"{Path(cpath or '').stem}.h"
    unit = Unit(DEFINED, header_name, ctx_param, need_cs_param, additional_code or "",
                trace_toggle_name, toggles, trace_toggle_defaults)
    for tp in filter(unit.takes_cs, DEFINED):
        checks.check_cs_param(tp)
    _write_all({Path(path): render(unit)
                for path, render in ((cpath, render_source), (hpath, render_header)) if path},
               origin)
    _header_names.append(header_name)


def utrace_generate_perfetto_utils(hpath: str | Path | None, basename: str = "tracepoint",
                                   **unknown: object) -> None:
    """Writes the table of names, and helpers for a driver's own Perfetto data source."""
    origin = Origin()
    reject_keywords(unknown, utrace_generate_perfetto_utils, origin,
                    "utrace_generate_perfetto_utils")
    checks.check_tracepoints(DEFINED)
    _require_identifier("basename", basename, origin)
    if hpath:
        header_name = _header_names[-1] if _header_names else None
        _write_all({Path(hpath): render_perfetto_header(DEFINED, basename, header_name)},
                   origin)


def _require_identifier(option: str, name: str, origin: Origin) -> None:
    if not checks.is_identifier(name):
        raise DefinitionError(origin, f"invalid {option} {name!r}: it must be a C identifier")


def _write_all(texts: Mapping[Path, str], origin: Origin) -> None:
    """Replaces no file until all are written in full."""
    drafts: dict[Path, Path] = {}
    try:
        for path, text in texts.items():
            if path.exists() and not path.is_file():  # such as /dev/null
                path.write_bytes(text.encode())
                continue
            drafts[path] = Path(f"{path.resolve()}.{os.getpid()}.tmp")
            drafts[path].write_bytes(text.encode())
        for path, draft in drafts.items():
            draft.replace(path.resolve())
    except OSError as error:
        for draft in filter(Path.exists, drafts.values()):
            draft.unlink()
        raise DefinitionError(origin, f"cannot write {path}: {error.strerror}") from error
