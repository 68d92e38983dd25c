import pytest

from support import build
from terminal import Terminal


@pytest.fixture
def game():
    return build().compile("tests/top/game.c")


@pytest.fixture
def open_terminal(tmp_path):
    opened = []

    def open_one(**options):
        opened.append(Terminal(tmp_path, **options))
        return opened[-1]

    yield open_one
    (tmp_path / "exit").touch()
    for terminal in opened:
        terminal.close()
