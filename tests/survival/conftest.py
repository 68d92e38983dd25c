import pytest

from support import build


@pytest.fixture
def victim():
    return build().compile("tests/survival/victim.c")


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "t.pftrace"
