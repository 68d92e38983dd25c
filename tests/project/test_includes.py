"""Includes run one way."""
import os
import re

from support import ROOT

# Each may include from itself and from those before it.
LAYERS = ["include", "src/base", "src/model", "src/perfetto", "src/sinks", "src/capture", "src/cpu",
          "src/print", "src/gpu", "src/vulkan", "layer", "cli"]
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


def test_headers_form_no_cycle():
    def visit(file, chain):
        assert file not in chain, " includes ".join(map(str, [*chain, file]))
        if file not in cleared:
            for header in included_by(file):
                visit(header, [*chain, file])
            cleared.add(file)

    cleared = set()
    for file in sources(*LAYERS):
        visit(file, [])


def test_examples_use_only_the_public_headers():
    assert [f"{file} includes {header}" for file in sources("examples")
            for header in included_by(file) if 0 < rank(header) < len(LAYERS)] == []
