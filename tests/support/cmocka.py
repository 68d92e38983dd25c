"""Makes each case of a cmocka program, tests/AREA/unit_NAME.c, a pytest item.

The program is linked statically with the sanitized library. Comments in it may ask for more,
with paths from the project's root:

    /* test-sources: cli/read/csv.c */
    /* test-definitions: tests/gpu/tracepoints.py */
    /* test-flags: -Wl,--wrap=ut_log */
    /* test-libs: yajl */
"""
import functools
import re

import pytest

from .builds import build
from .process import run


def requested(source, kind):
    return " ".join(re.findall(rf"/\* test-{kind}:(.*?)\*/", source.read_text())).split()


def compile_unit(source, variant="asan"):
    return build(variant).compile(
        [source, *requested(source, "sources")], internal=True, flags=requested(source, "flags"),
        libs=["cmocka", "m", *requested(source, "libs")],
        definitions=requested(source, "definitions"))


class CmockaFile(pytest.File):
    def collect(self):
        names = re.findall(r"\bcmocka_unit_test\w*\(\s*(\w+)", self.path.read_text())
        for name in dict.fromkeys(names):
            yield CmockaCase.from_parent(self, name=name)
        yield CmockaExit.from_parent(self, name="exits_cleanly")

    @functools.cached_property
    def outcome(self):
        program = compile_unit(self.path)
        return run([program], cwd=program.parent, check=False, timeout=300)


class CmockaItem(pytest.Item):
    def require(self, holds):
        if not holds:
            outcome = self.parent.outcome
            pytest.fail(f"{outcome.stdout}{outcome.stderr}exit status {outcome.returncode}", False)

    def reportinfo(self):
        return self.path, 0, f"{self.path.name}::{self.name}"


class CmockaCase(CmockaItem):
    def runtest(self):
        verdicts = re.findall(rf"\[ +(OK|FAILED|SKIPPED) +\] {self.name}$",
                              self.parent.outcome.stdout, re.MULTILINE)
        if set(verdicts) == {"SKIPPED"}:
            pytest.skip("the case called skip()")
        self.require(set(verdicts) == {"OK"})


class CmockaExit(CmockaItem):
    """The sanitizers report leaks after the last case has passed."""

    def runtest(self):
        self.require(self.parent.outcome.returncode == 0)
