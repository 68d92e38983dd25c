"""Reads OpenCL's functions from Khronos's headers. Distributions do not package the registry."""
from __future__ import annotations

import re
import subprocess
from pathlib import Path
from typing import NamedTuple, Sequence

API_HEADER = Path(__file__).parent.parent / "api.h"
BALANCED = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"


class Function(NamedTuple):
    name: str
    returns: str
    declarations: Sequence[str]  # of its parameters

    @property
    def parameters(self) -> list[str]:
        """The name of a callback is inside its first parentheses, and any other comes last."""
        return [re.findall(r"\w+", re.split(r"[)\[]", each)[0])[-1] for each in self.declarations]


def split_parameters(listed: str) -> list[str]:
    parts = (each.strip() for each in re.findall(rf"(?:{BALANCED}|[^,(])+", listed[1:-1]))
    return [each for each in parts if each != "void"]


def read_functions(compiler: Sequence[str]) -> dict[str, Function]:
    """The compiler's preprocessor finds the headers, and leaves plain declarations."""
    text = subprocess.run([*compiler, "-w", "-E", "-P", str(API_HEADER)], text=True,
                          stdout=subprocess.PIPE, check=True).stdout
    text = " ".join(re.sub(rf"__attribute__\s*{BALANCED}", "", text).split())
    declared = re.findall(rf"extern ([\w *]+?)(cl[A-Z]\w+) ?({BALANCED})", text)
    return {name: Function(name, returns.strip(), split_parameters(listed))
            for returns, name, listed in declared}
