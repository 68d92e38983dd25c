"""However `utrace top` ends, the terminal is as it was, and the program's output is all there."""
import fcntl
import os
import re
import select
import signal
import struct
import termios
from pathlib import Path

import pytest

from support import build
from support.scopes import Running, wait_until


def start(terminal, game, then=""):
    """Returns the ids of top's process and of the game's."""
    terminal.start(build().utrace, "top", "--interval", 0.2, "--", game, then=then)
    terminal.wait("frames a second")
    assert not terminal.is_restored()
    terminal.press("l")
    pid = int(re.search(r"game (\d+) has", terminal.wait(r"game \d+ has started"))[1])
    terminal.press("l")
    return int(status_of(pid)[1]), pid


def status_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def has_ended(pid):
    try:
        return status_of(pid)[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def kept_output(folder):
    return list(folder.glob("utrace-output-*"))


ENDINGS = {
    "q": (lambda terminal, top: terminal.press("q"), 0),
    "Ctrl-C": (lambda terminal, top: terminal.press("C-c"), None),
    "SIGTERM": (lambda terminal, top: os.kill(top, signal.SIGTERM), 128 + signal.SIGTERM),
    "exit": (lambda terminal, top: (terminal.folder / "exit").touch(), 7),
    "crash": (lambda terminal, top: (terminal.folder / "crash").touch(), 128 + signal.SIGABRT),
    "SIGKILL": (lambda terminal, top: os.kill(top, signal.SIGKILL), 128 + signal.SIGKILL),
    "SIGSEGV": (lambda terminal, top: os.kill(top, signal.SIGSEGV), 128 + signal.SIGSEGV),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_terminal_is_restored(open_terminal, game, tmp_path, ending):
    terminal = open_terminal()
    top, program = start(terminal, game)
    end, status = ENDINGS[ending]
    end(terminal, top)
    wait_until(lambda: has_ended(top) and terminal.is_restored())
    wait_until(lambda: f"game {program} has started" in terminal.history())
    wait_until(lambda: not kept_output(tmp_path))
    if ending in ("SIGKILL", "SIGSEGV"):
        # The program runs on, and is still heard.
        (tmp_path / "print").touch()
        terminal.wait("100% done")
        return
    assert has_ended(program)
    if status is not None:
        assert terminal.exit_status() == status
    assert ("CPU hotspots" in terminal.history()) == (ending in ("exit", "crash"))
    assert ("killed by signal 6" in terminal.history()) == (ending == "crash")


def test_ctrl_z_gives_the_terminal_back_until_fg(open_terminal, game):
    terminal = open_terminal()
    top, program = start(terminal, game)
    terminal.press("C-z")
    wait_until(lambda: status_of(top)[0] == status_of(program)[0] == "T")
    wait_until(terminal.is_restored)
    terminal.resize(90, 30)
    terminal.press("fg", "Enter")
    terminal.wait(lambda screen: "physics" in screen and len(screen.splitlines()[0]) == 89)
    terminal.press("p")
    terminal.wait("PAUSED")
    terminal.press("q")
    wait_until(lambda: has_ended(top) and terminal.is_restored())


def test_a_lost_connection_ends_both_and_leaves_the_output_in_a_file(open_terminal, game, tmp_path):
    terminal = open_terminal()
    top, program = start(terminal, game)
    terminal.close()
    wait_until(lambda: has_ended(top) and has_ended(program))
    kept, = kept_output(tmp_path)
    assert f"game {program} has started\n" in kept.read_text()


def test_the_programs_output_neither_tears_the_screen_nor_gets_lost(open_terminal, game, tmp_path):
    terminal = open_terminal()
    start(terminal, game)
    (tmp_path / "print").touch()
    screen = terminal.wait("^Output: 100% done; a terminal: 1; input: -1$")
    assert "own output" not in screen and screen.startswith(" utrace top  game")

    terminal.press("l")
    terminal.wait(r"^line 1499 of the program's own output\n100% done")
    terminal.press("Home")
    terminal.wait(r"^line 0 of the program's own output\nline 1 of")
    terminal.press("q", "q")
    assert terminal.exit_status() == 0
    assert re.findall(r"^line (\d+) of the program's own output", terminal.history(),
                      re.MULTILINE) == [str(line) for line in range(1500)]


def test_streams_that_the_user_has_redirected_stay_so(open_terminal, game, tmp_path):
    (tmp_path / "input").write_text("A")
    terminal = open_terminal()
    start(terminal, game, then="<input 2>errors")
    (tmp_path / "print").touch()
    terminal.wait("input: 65$")
    terminal.press("q")
    assert terminal.exit_status() == 0
    assert (tmp_path / "errors").read_text().count("own output") == 750


@pytest.mark.parametrize("words, message", [
    (["env", "TERM=dumb", "UTRACE", "top", "true"], "cannot draw on a terminal of the type 'dumb'"),
    (["env", "TERM=unheard", "UTRACE", "top", "true"], "of the type 'unheard'"),
    (["env", "TMPDIR=/no/folder", "UTRACE", "top", "true"], "output in /no/folder"),
    (["UTRACE", "top", "no-such-game"], "cannot run no-such-game"),
])
def test_a_failure_to_start_is_explained(open_terminal, tmp_path, words, message):
    terminal = open_terminal()
    terminal.start(*(build().utrace if word == "UTRACE" else word for word in words))
    assert terminal.exit_status() == 1
    assert message in terminal.history()
    assert terminal.is_restored() and not kept_output(tmp_path)


def test_a_program_that_will_not_end_gets_the_terminal_and_a_word(open_terminal, game, tmp_path):
    terminal = open_terminal()
    terminal.start(build().utrace, "top", "sh", "-c", 'trap "" TERM; exec "$0"', game)
    terminal.wait("frames a second")
    terminal.press("q")
    terminal.wait(r"waiting for sh \(pid \d+\), which has not ended")
    assert terminal.is_restored()
    (tmp_path / "print").touch()
    terminal.wait("100% done")
    (tmp_path / "exit").touch()
    assert terminal.exit_status() == 7


def test_a_terminal_that_stalls_does_not_hold_the_program_up(game, tmp_path):
    """Nobody reads this terminal, so a drawing stops in its middle."""
    reader, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 50, 500, 0, 0))
    argv = ["bash", "-c", f'exec "$@" <&{terminal} >&{terminal} 2>&1', "bash",
            build().utrace, "top", "--interval", 0.05, "--", game]

    def has_stalled():
        os.write(reader, b"\f")
        return not select.select([], [terminal], [], 0)[1]

    with Running(argv, {"TERM": "xterm", "TMPDIR": tmp_path}, cwd=tmp_path,
                 pass_fds=[terminal]):
        wait_until(has_stalled, timeout=60)
        kept, = kept_output(tmp_path)
        for count in range(1, 4):
            (tmp_path / "print").touch()
            wait_until(lambda: kept.read_text().count("100% done") == count)
    os.close(reader)
    os.close(terminal)
