"""What the generator writes compiles cleanly, and records what was defined."""
import re
import sys
from pathlib import Path

import pytest
from support import GENERATOR_DIR, ROOT, assert_healthy, build, run, sql

HERE = Path(__file__).parent


def generate(folder, seed="0"):
    run([sys.executable, "-B", HERE / "feature_tracepoints.py", "-p", GENERATOR_DIR,
         "--out", folder], env={"PYTHONHASHSEED": seed})
    return {file.name: file.read_text() for file in folder.iterdir()}


@pytest.fixture(scope="module")
def features():
    return build("asan").compile(
        [HERE / "features.cpp", HERE / "other.c", HERE / "../print/instant_gpu.c"],
        definitions=[HERE / "feature_tracepoints.py", HERE / "other_tracepoints.py"],
        flags=["-DHAVE_PERFETTO"])


def test_output_is_the_same_in_every_run_and_folder(tmp_path_factory):
    first, second = (generate(tmp_path_factory.mktemp("out"), seed) for seed in "12")
    assert first == second and len(first) == 3


@pytest.mark.parametrize("compiler", [
    "gcc -std=c11", "clang -std=c11 -DHAVE_PERFETTO", "g++ -std=c++17 -xc++ -DHAVE_PERFETTO",
    "clang++ -std=c++17 -xc++"])
def test_no_warnings(tmp_path, compiler):
    generate(tmp_path)
    (tmp_path / "user.c").write_text('#include "feature_perfetto.h"\n')
    done = run([*compiler.split(), "-O2", "-D_FORTIFY_SOURCE=2", "-Wall", "-Wextra", "-c",
                f"-I{ROOT / 'include'}", f"-I{HERE}", f"-I{HERE / 'sdk'}", "feature_tracepoints.c",
                "user.c"], cwd=tmp_path)
    assert done.stderr == ""
    symbols = run(["nm", tmp_path / "feature_tracepoints.o"]).stdout
    assert ("on_begin_draw" in symbols) == ("HAVE_PERFETTO" in compiler)


def test_arguments(features):
    lines = run([features], env={"UTRACE": "print,indirects"}).stdout.splitlines()
    assert [line.split(": ", 1)[1] for line in lines[1:13]] == [
        "xx_begin_draw: count=3, hash=0xfeed, z=-1, ",
        "xx_end_draw: count=4, ",
        "structs: size=640x480, sum=11, flags=some, doubled=64, bits=8, ",
        "strings: fixed=abc, sized=wxyz, counted=wxyz, upper=LOUD, pointer=(null), ",
        "strings: fixed=, sized=short, counted=, upper=, pointer=kept, ",
        "joined: left/right",
        "indirects: small=7, count=5, large=18446744073709551615, size=640x480, ",
        'rare: wide=2.5, letter=", ',
        "numbers: small=-128, masked=FE, least=-9223372036854775808, padded=-007, "
        "unit=4294967295, or so, flag=1, ",
        "repeated: x=2, ",
        "rare: cs=2, ",
        "blobs: tiles=listed to 77, bin=16, binned=y, ",
    ]


def test_older_styles():
    program = build("asan").compile([HERE / "vintage.c", HERE / "../print/instant_gpu.c"],
                                    definitions=[HERE / "vintage_tracepoints.py"])
    lines = run([program], env={"UTRACE": "print,indirects"}).stdout.splitlines()
    assert [line.split(": ", 1)[1] for line in lines[1:6]] == [
        "flush: cleared=1f: full", "surface: 640x480", "silent", "annotation: str=sky, ",
        "everyday_names: indirect=640, payload=480, printer=480, values=640, "]


@pytest.mark.parametrize("words", ["markers", "markers,print,indirects"])
def test_markers(features, words):
    first, second, third, fourth = run([features], env={"UTRACE": words}).stderr.splitlines()
    assert first == "strings(fixed=abc,sized=wxyz,counted=wxyz,upper=LOUD,pointer=(null))"
    assert second == "strings(fixed=,sized=short,counted=,upper=,pointer=kept)"
    assert third == "indirects(count=5)"
    assert fourth == "blobs(binned=y)"


@pytest.mark.parametrize("words, indirects", [
    ("indirects", "small=7 count=5 large=18446744073709551615 size=640x480"),
    ("", "small=0 count=5 large=0 size=0x0"),
])
def test_drivers_own_perfetto_callbacks(features, words, indirects):
    assert run([features, "own"], env={"UTRACE": words}).stdout.splitlines() == [
        "1000 xx_begin_draw count=3 hash:65261 depth:-1", f"1600 indirects {indirects}",
        "2100 blobs tiles=drawn to 77 bin=16 binned=y"]


def test_ranges_and_their_names(features, tmp_path):
    trace = tmp_path / "out.pftrace"
    run([features], env={"UTRACE_PFTRACE": str(trace)})
    assert_healthy(trace)
    slices, = sql(trace, "select name, dur from gpu_slice order by ts")
    assert [(row["name"], row["dur"]) for row in slices if row["dur"]] == [
        ("draw", 100), ("open", 400), ("world", 500), ("shadows", 100), ("region", 100)]
    assert [row["name"] for row in slices if not row["dur"]][-3:] == [
        "start_tile", "start_timer", "end_timer"]


@pytest.mark.parametrize("cc, flags, calls_while_off", [
    ("gcc", [], 0), ("clang", ["-O0"], 0), ("gcc", ["-DU_TRACE_EVALUATE_ARGUMENTS"], 3)])
def test_arguments_are_skipped_while_off_unless_that_breaks_the_caller(cc, flags, calls_while_off):
    program = build().compile([HERE / "lazy.cpp", HERE / "../print/instant_gpu.c"], cc=cc,
                              definitions=HERE / "other_tracepoints.py", flags=["-Werror", *flags])
    assert run([program]).stderr == f"{calls_while_off} calls, 9 traces, 3 effects, -1 down\n"
    done = run([program], {"UTRACE": "print"})
    assert done.stderr == "3 calls, 9 traces, 3 effects, -1 down\n"
    assert re.findall(r"cs=(\S+),", done.stdout) == "1 2 3 0 3 -1 3 4 5".split()
