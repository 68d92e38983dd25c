"""A real terminal for the tests: tmux, on a socket of its own, with a shell in it."""
import re
import shlex
import time

from support import need_programs, run

PATIENCE_S = 60


class Terminal:
    """The shell is dash, which unlike bash never repairs the terminal's modes itself."""

    def __init__(self, folder, env=None, size=(110, 36)):
        need_programs("tmux", "dash")
        self.folder = folder
        self.env = {"TMPDIR": folder, "PS1": "$ ", **(env or {})}
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "dash", "-i")
        self.modes_at_start = self.modes()

    def tmux(self, *words, check=True):
        return run(["tmux", "-u", "-S", "socket", "-f", "/dev/null", *words], self.env, check=check,
                   cwd=self.folder).stdout

    def ask(self, question):
        return self.tmux("display-message", "-p", question).strip()

    def start(self, *words, then=""):
        """Runs a command, after which the shell prints its exit status."""
        (self.folder / "command").write_text(f"exec {shlex.join(map(str, words))} {then}\n")
        self.press('dash command; echo "status $?."', "Enter")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, columns, lines):
        self.tmux("resize-window", "-x", columns, "-y", lines)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def history(self):
        return self.tmux("capture-pane", "-p", "-J", "-S", "-")

    def wait(self, condition):
        """Returns the first screen that meets `condition`: a pattern, or a function."""
        meets = condition if callable(condition) else re.compile(condition, re.MULTILINE).search
        deadline = time.monotonic() + PATIENCE_S
        earlier = None
        while True:
            screen = self.screen()
            # A screen that is read twice alike was not caught while it was being drawn.
            is_whole = screen == earlier
            if is_whole and meets(screen):
                return screen
            assert time.monotonic() < deadline, f"the screen never showed {condition}:\n{screen}"
            if is_whole:
                time.sleep(0.1)
            earlier = screen

    def exit_status(self):
        return int(re.search(r"status (\d+)\.", self.wait(r"status \d+\."))[1])

    def modes(self):
        return run(["stty", "-g", "-F", self.ask("#{pane_tty}")]).stdout

    def is_restored(self):
        """The first screen, a visible cursor, the usual cursor keys, and the modes of before."""
        return (self.ask("#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}") == "0 1 0"
                and self.modes() == self.modes_at_start)

    def close(self):
        self.tmux("kill-server", check=False)
