"""A short, repeatable run of each fuzz target. scripts/fuzz makes long ones."""
import pytest
from support import ROOT, need_programs, run

RUNS = 1000


@pytest.mark.parametrize("target", ["chrome", "csv", "json", "perfetto", "text"])
def test_fuzz_target(target, tmp_path):
    need_programs("clang")
    done = run([ROOT / "scripts/fuzz", target, f"-runs={RUNS}", "-seed=1"],
               env={"FUZZ_CORPUS": str(tmp_path)}, timeout=900)
    assert f"Done {RUNS} runs" in done.stderr
