"""Reports a mistake as a compiler does: file, line and cause."""
from __future__ import annotations

import difflib
import inspect
import os
import traceback
from typing import Callable, Iterable, Mapping


class Origin:
    """The place in the definition file that is running now, and the calls that led there."""

    def __init__(self) -> None:
        package = os.path.dirname(__file__)
        self.places = [f"{frame.f_code.co_filename}:{line}"
                       for frame, line in traceback.walk_stack(inspect.currentframe())
                       if os.path.dirname(frame.f_code.co_filename) != package
                       and not frame.f_code.co_filename.startswith("<frozen")]

    def __str__(self) -> str:
        return ", called from ".join(self.places)


class DefinitionError(SystemExit):
    """Uncaught, it prints its message without a traceback and exits with status 1."""

    def __init__(self, origin: Origin, cause: str) -> None:
        place, *callers = origin.places
        super().__init__("\n".join([f"{place}: error: {cause}",
                                    *(f"{caller}: note: called from here" for caller in callers)]))


def suggestion(word: str, valid: Iterable[str]) -> str:
    """The end of a message about an unknown word."""
    choices = list(valid)
    close = difflib.get_close_matches(word, choices, n=1)
    return f"did you mean '{close[0]}'?" if close else f"there are: {', '.join(choices) or 'none'}"


def reject_keywords(unknown: Mapping[str, object], function: Callable[..., object],
                    origin: Origin, subject: str) -> None:
    if unknown:
        word = next(iter(unknown))
        valid = [name for name in inspect.signature(function).parameters if name != "unknown"]
        raise DefinitionError(origin,
                              f"{subject}: unknown keyword '{word}'; {suggestion(word, valid)}")
