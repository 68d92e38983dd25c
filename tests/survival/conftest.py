import itertools
import sys

import pytest

from support import FAILING_ALLOCATOR, ROOT, build

sys.path += [str(ROOT / "tests" / area) for area in ("perfetto", "readers", "vulkan")]

from traced import stage_fixture  # noqa: E402, F401


@pytest.fixture
def victim():
    return build().compile("tests/survival/victim.c")


@pytest.fixture
def gpu_victim():
    return build().compile(["tests/survival/gpu_victim.c", "tests/gpu/fake_gpu.c"],
                           definitions=["tests/gpu/gpu_tracepoints.py"])


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "t.pftrace"


@pytest.fixture
def sabotage(tmp_path):
    """The variables that make calls from `target` fail; see failing_allocator.h."""
    library = build().compile(FAILING_ALLOCATOR, shared=True, flags=["-Wl,--as-needed"])
    return lambda what, target="libutrace": {
        "LD_PRELOAD": library, "FAIL_WHAT": what, "FAIL_IN": target,
        "FAIL_MARK": tmp_path / "sabotaged"}


@pytest.fixture(params=["", "+"], ids=["alone", "and all later"])
def each_failure(request, sabotage, trace):
    """Yields the variables for a run in which one more allocation succeeds, until none fails."""
    def runs(target):
        for nth in itertools.count(1):
            trace.unlink(missing_ok=True)
            env = sabotage(f"{nth}{request.param}", target)
            yield env
            if not env["FAIL_MARK"].exists():
                assert nth > 1
                return
            env["FAIL_MARK"].unlink()
    return runs
