"""The linters find nothing."""
import pytest

from support import ROOT, build, need_programs, run

LINTERS = ("clang", "clang-format", "clang-tidy", "flake8", "mypy", "shellcheck")
FOLDERS = sorted({name.split("/")[0] for name in
                  run(["git", "ls-files"], cwd=ROOT).stdout.splitlines() if "/" in name})


@pytest.mark.parametrize("folder", FOLDERS)
def test_lint(folder):
    need_programs(*LINTERS)
    done = run([ROOT / "scripts/lint", "--build", build().make(), ROOT / folder], timeout=1200,
               check=False)
    assert done.returncode == 0, done.stdout + done.stderr
