"""Everything builds without a warning: these builds make warnings errors."""
import json

import pytest

from support import build, run


@pytest.mark.parametrize("variant, compiler", [("default", "GCC"), ("clang", "clang")])
def test_builds_without_warnings(variant, compiler):
    folder = build(variant).make()
    commands = json.loads((folder / "compile_commands.json").read_text())
    assert {"-Werror" in entry["command"].split() for entry in commands} == {True}
    assert compiler in run(["readelf", "-p", ".comment", folder / "cli/utrace"]).stdout
