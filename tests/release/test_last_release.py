"""What was built, scripted or recorded with the last release works with today's.

The last release itself gives the right values: each program runs with both, and must agree.
"""
import functools
import json
import re
from pathlib import Path

import pytest

from released import PROGRAMS, compile_program, last_release
from support import assert_healthy, build, need_programs, run, vulkan_env

HERE = Path(__file__).parent
WITHOUT_VULKAN = [name for name, program in PROGRAMS.items() if not program.vulkan]


def today():
    return build().prefix


def released():
    return last_release().prefix


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return functools.cache(
        lambda name, prefix: compile_program(name, prefix, tmp_path_factory.mktemp(name)))


@pytest.fixture(scope="module")
def trace_of(program, tmp_path_factory):
    """Runs a program that was compiled against one installation, with the shared library of a
    second, under the recorder of a third. Without a recorder, the program writes the trace."""
    @functools.cache
    def record(name, *, compiled, link="shared", library=None, recorder=None):
        trace = tmp_path_factory.mktemp("trace") / "trace.pftrace"
        env = {**vulkan_env(), "LD_LIBRARY_PATH": (library or compiled) / "lib"}
        argv = program(name, compiled)[link]
        if recorder:
            argv = [recorder / "bin/utrace", "record", "-o", trace, "--", *argv]
        else:
            env["UTRACE_PFTRACE"] = trace
        run(argv, env, timeout=120)
        return trace
    return record


def output(prefix, command, *arguments):
    return json.loads(run([prefix / "bin/utrace", command, "--json", *arguments]).stdout)


def counts(prefix, trace):
    report = output(prefix, "report", trace)
    assert report["dropped"] == 0 and report["ranges"]
    return {(row["domain"], row["name"]): row["count"] for row in report["ranges"]}


def test_abidiff_reports_no_break():
    need_programs("abidiff")
    done = run(["abidiff", "--no-added-syms", "--fail-no-debug-info",
                "--suppressions", HERE / "growth.abignore",
                "--headers-dir1", released() / "include", "--headers-dir2", today() / "include",
                released() / "lib/libutrace.so", today() / "lib/libutrace.so"],
               check=False, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("compiled", [released, today], ids=["its binary", "its source"])
def test_a_program_traces_the_same_with_todays_library(trace_of, name, compiled):
    trace = trace_of(name, compiled=compiled(), library=today())
    assert counts(today(), trace) == counts(released(), trace_of(name, compiled=released()))


@pytest.mark.parametrize("name", WITHOUT_VULKAN)
@pytest.mark.parametrize("link,library", [("shared", today), ("shared", released),
                                          ("static", released)])
def test_todays_recorder_traces_a_binary(trace_of, name, link, library):
    trace = trace_of(name, compiled=released(), link=link, library=library(), recorder=today())
    assert counts(today(), trace) == counts(released(), trace_of(name, compiled=released()))


@pytest.mark.parametrize("link,library", [("shared", today), ("shared", released),
                                          ("static", released)])
def test_todays_layer_traces_a_binary_beside_its_own_scopes(trace_of, link, library):
    expected = counts(released(), trace_of("demo", compiled=released(), recorder=released()))
    trace = trace_of("demo", compiled=released(), link=link, library=library(), recorder=today())
    assert_healthy(trace)
    assert {("gpu", "render_pass"), ("cpu", "submit_and_wait")} <= expected.keys()
    assert counts(today(), trace).items() >= expected.items()


@pytest.mark.parametrize("formats", ["print,indirects", "print_csv", "print_json,indirects"])
def test_a_drivers_binary_prints_the_same(program, formats):
    old, new = (run(program("mesa-driver", released())["shared"],
                    {"LD_LIBRARY_PATH": prefix / "lib", "MESA_GPU_TRACES": formats}).stdout
                for prefix in (released(), today()))
    assert len(old) > 10_000 and new == old


@pytest.mark.parametrize("name,recorder", [*((name, None) for name in PROGRAMS),
                                           ("demo", released)])
def test_its_traces_open_whole(trace_of, name, recorder):
    trace = trace_of(name, compiled=released(), recorder=recorder and recorder())
    old, new = ({(row["domain"], row["name"], row["count"], row["total_ns"])
                 for row in output(prefix, "report", trace)["ranges"]}
                for prefix in (released(), today()))
    assert old and new == old


def shape(value, path=""):
    """Each key's path with the type of its value, as a script that reads the JSON expects it."""
    if isinstance(value, dict):
        return {entry for key in value for entry in shape(value[key], f"{path}.{key}")}
    if isinstance(value, list):
        return {(path, list), *(entry for item in value for entry in shape(item, f"{path}[]"))}
    if value is None:
        return set()
    return {(path, float if type(value) is int else type(value))}


@pytest.mark.parametrize("command,arguments", [
    ("report", ["t.pftrace"]), ("report", ["--by", "width", "--frames", "1:8", "hitch.csv"]),
    ("diff", ["t.pftrace", "t.pftrace"]),
    ("diff", ["--fail-above", "5", "t.pftrace", "t.pftrace"])])
def test_json_keeps_its_keys(command, arguments, tmp_path, program):
    trace = tmp_path / "t.pftrace"
    demo = program("demo", released())["static"][0]
    run([released() / "bin/utrace", "record", "-o", trace, "--", demo, "--frames", 24],
        vulkan_env(), timeout=120)
    # Only a frame that is slow for a known reason has all the keys of a cause.
    (tmp_path / "hitch.csv").write_text("".join(
        f"{frame},0,{1000 * frame + 1},start_pass,width=8\n"
        f"{frame},0,{1000 * frame + (900 if frame == 5 else 100)},end_pass,\n"
        for frame in range(10)))
    arguments = [tmp_path / word if "." in word else word for word in arguments]
    old, new = (shape(output(prefix, command, *arguments)) for prefix in (released(), today()))
    assert len(old) > 10 and old - new == set()


@pytest.mark.parametrize("command", ["record", "report", "diff", "convert"])
def test_commands_keep_their_options(command):
    old, new = (set(re.findall(r"(?<![\w-])--?[a-z][\w-]*",
                               run([prefix / "bin/utrace", command, "--help"]).stdout))
                for prefix in (released(), today()))
    assert old and old - new == set()


def test_the_same_files_are_installed():
    def public_files(prefix):
        files = [*prefix.glob("include/**/*.h"), *prefix.glob("lib/pkgconfig/*"),
                 *prefix.glob("lib/cmake/*/*"), *prefix.glob("share/vulkan/*/*"),
                 prefix / "lib/libutrace.so.0", prefix / "lib/libutrace.a"]
        return {file.relative_to(prefix) for file in files if file.exists()}

    assert public_files(released()) - public_files(today()) == set()
