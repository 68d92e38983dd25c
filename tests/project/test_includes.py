"""Includes run one way."""
import collections
import graphlib
import os
import re

import pytest

from support import ROOT

# Each may include from itself and from those before it.
LAYERS = ["include", "src/base", "src/model", "src/perfetto", "src/sinks", "src/capture", "src/cpu",
          "src/print", "src/gpu", "src/vulkan", "interpose", "layer", "opengl", "opencl", "cli"]
SEARCH_PATH = [ROOT / "include", ROOT / "src", ROOT / "cli", ROOT]


def sources(*folders):
    return [file for folder in folders for file in sorted((ROOT / folder).rglob("*.[ch]"))]


def included_by(file):
    """The project's own files that `file` includes."""
    for name in re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', file.read_text(), re.MULTILINE):
        candidates = (folder / name for folder in [file.parent, *SEARCH_PATH])
        found = next((path for path in candidates if path.is_file()), None)
        if found:
            yield ROOT / os.path.normpath(found)


def rank(file):
    inside = [file.is_relative_to(ROOT / layer) for layer in LAYERS]
    return inside.index(True) if any(inside) else len(LAYERS)


def test_every_source_folder_has_its_place():
    assert {f"src/{folder.name}" for folder in (ROOT / "src").iterdir() if folder.is_dir()} == {
        layer for layer in LAYERS if layer.startswith("src/")}


def test_includes_run_one_way():
    edges = [(file, header) for file in sources(*LAYERS) for header in included_by(file)]
    assert len(edges) > 100
    assert [f"{file} includes {header}" for file, header in edges
            if rank(header) > rank(file)] == []


def circle_among(parts):
    """The parts of one circle of includes, or None. `parts` maps each file to its part."""
    uses = collections.defaultdict(set)
    for file, part in parts.items():
        uses[part] |= {parts[header] for header in included_by(file) if header in parts} - {part}
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return " includes ".join(str(part.relative_to(ROOT)) for part in reversed(error.args[1]))
    return None


def modules(files):
    """A module is NAME.c together with NAME.h."""
    return {file: file.with_suffix("") for file in files}


@pytest.mark.parametrize("layer", LAYERS)
def test_modules_form_no_circle(layer):
    assert circle_among(modules(sources(layer))) is None


def test_the_command_lines_folders_form_no_circle():
    cli = ROOT / "cli"
    parts = {file: cli / file.relative_to(cli).parts[0] for file in sources("cli")}
    assert circle_among(parts) is None


def test_a_circle_through_source_files_is_found(tmp_path, monkeypatch):
    monkeypatch.setitem(globals(), "ROOT", tmp_path)
    for name, text in {"a.h": "", "b.h": "", "a.c": '#include "b.h"', "b.c": ""}.items():
        (tmp_path / name).write_text(text)
    assert circle_among(modules(sources("."))) is None
    (tmp_path / "b.c").write_text('#include "a.h"')
    assert circle_among(modules(sources("."))) in ("a includes b includes a",
                                                   "b includes a includes b")


def test_examples_use_only_the_public_headers():
    assert [f"{file} includes {header}" for file in sources("examples")
            for header in included_by(file) if 0 < rank(header) < len(LAYERS)] == []
