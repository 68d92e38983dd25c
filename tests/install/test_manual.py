"""The man page and the completion say what --help says."""
import re
from pathlib import Path

import pytest

from support import ROOT, build, need_programs, run

COMMANDS = ["record", "top", "report", "diff", "compare", "convert", "doctor"]
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")


def help_text(*command):
    return run([build().prefix / "bin/utrace", *command, "--help"]).stdout


def listed_options(text):
    """Those that begin a line, alone or after their letter."""
    return set(re.findall(r"^ {2,7}(?:-\w, )?(--[\w-]+)", text, re.MULTILINE))


def render_manual():
    need_programs("man")
    return run(["man", "--warnings=all", "-l", build().prefix / "share/man/man1/utrace.1"],
               {"MANWIDTH": 400, "LANG": "C"})


def section(heading):
    return re.search(rf"^ {{0,3}}{heading}\n(.*?)^ {{0,3}}\S", render_manual().stdout,
                     re.MULTILINE | re.DOTALL)[1]


def complete(line, cwd=None):
    if not BASH_COMPLETION.exists():
        pytest.skip("not installed: bash-completion; run scripts/setup")
    script = """source "$1"; source "$2"; COMP_LINE=$3; COMP_POINT=${#3}; shift 3
                COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _utrace; printf '%s\\n' "${COMPREPLY[@]}" """
    words = [part for word in line.split(" ") for part in re.split("(=)", word)]
    done = run(["bash", "-c", script, "bash", BASH_COMPLETION,
                build().prefix / "share/bash-completion/completions/utrace", line, *words], cwd=cwd)
    return set(filter(None, done.stdout.splitlines()))


def test_the_manual_renders_cleanly_with_the_version():
    done = render_manual()
    assert done.stderr == ""
    assert run([build().prefix / "bin/utrace", "--version"]).stdout.strip() in done.stdout


def test_all_know_the_same_commands():
    listed = re.search(r"Commands:\n(.*?)\n\n", help_text(), re.DOTALL)[1]
    commands = {line.split()[0] for line in listed.splitlines()}
    assert commands == {*COMMANDS, "help"} == complete("utrace ") == complete("utrace help ")
    assert commands == set(re.findall(r"^ {3}(\w+)$", render_manual().stdout, re.MULTILINE))


def test_all_know_the_same_general_options():
    assert listed_options(help_text()) == listed_options(section("OPTIONS")) == complete("utrace -")


@pytest.mark.parametrize("command", COMMANDS)
def test_all_know_the_same_options(command):
    options = listed_options(help_text(command))
    assert options == listed_options(section(command)) | {"--help"}
    assert options == complete(f"utrace {command} --")
    assert f"utrace {command}" in help_text(command).split("Examples:")[1]


def test_the_manual_has_every_variable():
    sources = [file for folder in ("src", "interpose", "layer", "opengl", "opencl", "cli")
               for file in (ROOT / folder).rglob("*.[ch]")]
    read = {name for file in sources
            for name in re.findall(r'"((?:UTRACE|MESA_GPU)[A-Z_]*)"', file.read_text())}
    assert "UTRACE_PFTRACE" in read
    assert read <= set(re.findall(r"\w+", section("ENVIRONMENT")))


@pytest.mark.parametrize("line, offered", [
    ("utrace report a", {"a trace.csv"}),
    ("utrace diff x a", {"a trace.csv"}),
    ("utrace record -o a", {"a trace.csv"}),
    ("utrace record --output=a", {"a trace.csv"}),
    ("utrace report --top ", set()),
    ("utrace report --time ", set()),
    ("utrace top --frame-on ", set()),
    ("utrace record --shaders a", set()),
    ("utrace record --last 5 --ind", {"--indirects"}),
    ("utrace record -o x -- sha256su", {"sha256sum"}),
    ("utrace record --output=x sha256su", {"sha256sum"}),
    ("utrace top --interval 2 sha256su", {"sha256sum"}),
    ("utrace record -- sha256sum --ta", {"--tag"}),
])
def test_completes_what_belongs_at_the_cursor(line, offered, tmp_path):
    (tmp_path / "a trace.csv").touch()
    assert complete(line, tmp_path) == offered
