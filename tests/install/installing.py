"""Builds and traces consumer/, a user's program, outside the checkout."""
import re
import shlex
import shutil
import sys
from pathlib import Path

from support import ROOT, assert_healthy, build, run, sql, vulkan_env

CONSUMER = Path(__file__).with_name("consumer")
BUILD_TIMEOUT_S = 900


def copy_consumer(tmp_path):
    return Path(shutil.copytree(CONSUMER, tmp_path / "consumer"))


def copy_checkout(target):
    names = run(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT).stdout
    for name in names.split("\0"):
        if (ROOT / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, target / name)


def needed_libraries(program):
    return re.findall(r"\(NEEDED\).*\[(.*)\]", run(["readelf", "-d", program]).stdout)


def build_with_pkg_config(tmp_path, libdir, *, static=False, module="utrace", options=()):
    def pkg_config(*words):
        env = {"PKG_CONFIG_PATH": libdir / "pkgconfig"}
        return shlex.split(run(["pkg-config", *options, *words], env).stdout)

    source = copy_consumer(tmp_path)
    generator, = pkg_config("--variable=generator_dir", "utrace")
    run([sys.executable, "-B", "tracepoints.py", "-p", generator, "--out", "."], cwd=source)
    if static:
        libs = ["-static", *pkg_config("--static", "--libs", module)]
    else:
        found_libdir, = pkg_config("--variable=libdir", "utrace")
        libs = [*pkg_config("--libs", module), f"-Wl,-rpath,{found_libdir}"]
    done = run(["cc", "-std=c11", "-Wall", "-Wextra", "-Werror", *pkg_config("--cflags", module),
                *(["-DWITH_MESA_HEADERS"] if module == "utrace-mesa" else []),
                "main.c", "job_tracepoints.c", "-o", "consumer", *libs], cwd=source)
    assert done.stderr == ""
    return source / "consumer"


def assert_holds_the_jobs(trace):
    assert_healthy(trace)
    cpu, gpu = sql(
        trace,
        "select s.name from slice s join thread_track t on track_id = t.id order by ts",
        "select name, dur, (select display_value from args a where a.arg_set_id = g.arg_set_id "
        "and key = 'id') as id from gpu_slice g order by ts")
    assert cpu == [{"name": f"job {n} of 3, small, {-2**40}, 0.5"} for n in (1, 2, 3)]
    assert gpu == [{"name": "job", "dur": 1000 * n, "id": str(n)} for n in (1, 2, 3)]


def assert_traces_itself(argv, tmp_path):
    trace = tmp_path / "own.pftrace"
    trace.unlink(missing_ok=True)
    assert run(argv, {"UTRACE_PFTRACE": trace}).stderr == ""
    assert_holds_the_jobs(trace)


def assert_is_recorded(utrace, argv, tmp_path):
    trace = tmp_path / "recorded.pftrace"
    run([utrace, "record", "-o", trace, "--", *argv], cwd=tmp_path)
    assert_holds_the_jobs(trace)


def assert_records_vulkan(utrace, prefix, tmp_path):
    """The layer must be the one under `prefix`."""
    trace = tmp_path / "vulkan.pftrace"
    demo = build().make("examples/vulkan_demo") / "vulkan-demo"
    done = run([utrace, "record", "-o", trace, "--", demo, "--frames", 2],
               {**vulkan_env(), "VK_LOADER_DEBUG": "layer"}, cwd=tmp_path)
    layer = re.search(r"Loading layer library (.*utrace[^/]*\.so)", done.stderr)
    assert Path(layer[1]).resolve().is_relative_to(prefix.resolve())
    assert sql(trace, "select count(*) as n from gpu_slice where name = 'shadows'") == [[{"n": 2}]]
