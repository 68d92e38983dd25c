"""A made-up driver, written for Mesa, must give the traces that Mesa 24.3 gave for it."""
import csv
import json
import sys
from pathlib import Path

import pytest
from support import assert_healthy, build, run, sql

HERE = Path(__file__).parent


def first_columns(text):
    return [row[:4] for row in csv.reader(text.splitlines(keepends=True)) if row]


def expected(name):
    return (HERE / "expected" / name).read_text("utf-8")


@pytest.fixture(scope="module", params=["installed", "asan"])
def driver(request, tmp_path_factory):
    if request.param == "asan":
        return build("asan").compile(HERE / "driver.c", definitions=HERE / "tracepoints.py")

    def pkg_config(*args):
        env = {"PKG_CONFIG_PATH": str(build().prefix / "lib/pkgconfig")}
        return run(["pkg-config", *args], env=env).stdout.split()

    work = tmp_path_factory.mktemp("conformance")
    generator, = pkg_config("--variable=generator_dir", "utrace")
    libdir, = pkg_config("--variable=libdir", "utrace")
    run([sys.executable, "-B", HERE / "tracepoints.py", "-p", generator, "--out", work])
    run(["cc", "-O2", "-Wall", "-Werror", f"-I{HERE}", f"-I{work}", HERE / "driver.c",
         work / "soft_tracepoints.c", "-o", work / "driver", f"-Wl,-rpath,{libdir}",
         *pkg_config("--cflags", "--libs", "utrace-mesa")])
    return work / "driver"


@pytest.mark.parametrize("name, traces, toggles, stream, view", [
    ("print.txt", "print,indirects", "+stall", "file", str),
    ("toggles.txt", "print", "-all,+pass dispatch", "stdout", str),
    ("print.json", "print_json,indirects", "", "stdout", json.loads),
    ("print.csv", "print_csv", "", "file", first_columns),
    ("markers.txt", "print,markers", "-draw", "stderr", str),
    ("markers.txt", "markers", "-draw", "stderr", str),
])
def test_output_is_mesas(driver, tmp_path, name, traces, toggles, stream, view):
    env = {"MESA_GPU_TRACES": traces, "SOFT_GPU_TRACEPOINT": toggles}
    if stream == "file":
        env["MESA_GPU_TRACEFILE"] = str(tmp_path / "out")
    done = run([driver], env=env)
    got = (tmp_path / "out").read_text("utf-8") if stream == "file" else getattr(done, stream)
    assert view(got) == view(expected(name))


def test_text_ranges_and_perfetto_at_once(driver, tmp_path):
    trace = tmp_path / "out.pftrace"
    done = run([driver], env={"UTRACE": "print,ranges,indirects", "UTRACE_PFTRACE": str(trace),
                              "SOFT_GPU_TRACEPOINT": "+stall"})
    assert done.stdout == expected("print.txt")
    assert [line.split() for line in done.stderr.splitlines() if "dispatch" in line] == [
        ["dispatch", "2", "14.080", "7.040", "3.520"]]
    assert_healthy(trace)
    assert sql(trace, "select count(*) n, sum(dur) ns from gpu_slice where name = 'dispatch'") == [
        [{"n": 2, "ns": 14080}]]
