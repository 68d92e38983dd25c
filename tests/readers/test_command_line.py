"""What all subcommands share."""
import re

import pytest
from support import ROOT, build, run


def utrace(*arguments):
    return run([build().utrace, *arguments], check=False)


def test_version():
    version = re.search(r"\bversion: '(.*)'", (ROOT / "meson.build").read_text())[1]
    assert utrace("--version").stdout == f"utrace {version}\n"


def test_every_command_has_help_with_examples():
    commands = re.findall(r"^  ([a-z]+)  ", utrace("--help").stdout, re.MULTILINE)
    assert "convert" in commands
    for command in commands:
        done = utrace("help", command)
        assert done.returncode == 0 and "Example" in done.stdout
        assert done.stdout == utrace(command, "--help").stdout


@pytest.mark.parametrize("arguments, message", [
    ([], "Usage: utrace"),
    (["recrod"], "unknown command 'recrod'"),
    (["help", "recrod"], "unknown command 'recrod'"),
    (["--verbose"], "--verbose"),
    (["convert", "--fast"], "utrace convert: unrecognized option '--fast'"),
])
def test_wrong_usage(arguments, message):
    done = utrace(*arguments)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


def test_a_failed_write_is_a_failure():
    done = run(["sh", "-c", '"$0" --help >/dev/full', build().utrace], check=False)
    assert done.returncode == 1 and "No space left on device" in done.stderr
