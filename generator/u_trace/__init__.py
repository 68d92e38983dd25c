"""Turns tracepoint definitions into C. See docs/tracepoints.md."""
from .definitions import (TRACEPOINTS, ForwardDecl, Header, HeaderScope, Tracepoint,
                          TracepointArg, TracepointArgBlob, TracepointArgStruct)
from .errors import DefinitionError
from .generate import utrace_generate, utrace_generate_perfetto_utils

__all__ = [
    "DefinitionError",
    "ForwardDecl",
    "Header",
    "HeaderScope",
    "TRACEPOINTS",
    "Tracepoint",
    "TracepointArg",
    "TracepointArgBlob",
    "TracepointArgStruct",
    "utrace_generate",
    "utrace_generate_perfetto_utils",
]
