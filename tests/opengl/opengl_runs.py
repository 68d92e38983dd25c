"""Runs programs under the OpenGL interposer, and reads what it traced."""
import collections
import functools
import json
import re
from pathlib import Path

from support import assert_healthy, build, need_programs, opengl_env, run, sql

HERE = Path(__file__).parent
PRELOAD = "libutrace-opengl-preload.so"
RANGES = """select gpu_slice.id, gpu_slice.parent_id, gpu_slice.name, ts, dur, arg_set_id,
            track.name as track from gpu_slice join track on track_id = track.id
            where track.name like 'OpenGL%' order by ts, gpu_slice.id"""
ARGS = """select arg_set_id, key, display_value from args
          where arg_set_id in (select arg_set_id from gpu_slice)"""
SCOPES = """select slice.name from slice join thread_track on track_id = thread_track.id"""


@functools.cache
def scenes(variant="asan"):
    return build(variant).compile(
        [*sorted(HERE.glob("*_scenes.c")), HERE / "stage.c", "tests/support/scene.c"],
        libs=["EGL", "GL"])


def plain_program(folder, source, *flags, name=None, cc="cc"):
    """One that is not linked with utrace."""
    path = folder / (name or Path(source).stem)
    run([cc, "-D_GNU_SOURCE", "-O1", HERE / source, "-o", path, "-Wl,--no-as-needed", *flags])
    return path


class Trace:
    def __init__(self, path, done):
        assert_healthy(path)
        self.path, self.stdout, self.stderr = path, done.stdout, done.stderr
        self.messages = [line for line in re.findall(r"^utrace: (.*)", done.stderr, re.MULTILINE)
                         if "ui.perfetto.dev" not in line]
        self.ranges, arg_rows, scopes = sql(path, RANGES, ARGS, SCOPES)
        self.args = collections.defaultdict(dict)
        for row in arg_rows:
            self.args[row["arg_set_id"]][row["key"]] = row["display_value"]
        self.counts = collections.Counter(row["name"] for row in self.ranges)
        self.scopes = collections.Counter(row["name"] for row in scopes)
        self.report = json.loads(run([build().utrace, "report", "--json", path]).stdout)
        self.frames = self.report["frames"]

    def named(self, name):
        return [row for row in self.ranges if row["name"] == name]

    def values(self, name, keys):
        """For each range of that name, the values of `keys`, joined by spaces."""
        return [" ".join(self.args[row["arg_set_id"]][key] or "-" for key in keys.split())
                for row in self.named(name)]

    def hotspots(self):
        return {each["title"]: each for each in self.report["hotspots"] if each["domain"] == "gpu"}

    def assert_complete(self):
        assert (self.messages, self.report["dropped"], self.report["unmatched"]) == ([], 0, 0)


def interposed_env(path, variant="asan"):
    return {"LD_PRELOAD": build(variant).make("opengl") / PRELOAD, "UTRACE_PFTRACE": path,
            "LSAN_OPTIONS": "exitcode=0"}


def play(folder, scene, driver="llvmpipe", env=None):
    """Under AddressSanitizer. All that the scene prints must be as it is without the interposer."""
    path, env = folder / "trace.pftrace", {**opengl_env(driver), **(env or {})}
    done = run([scenes(), scene], {**env, **interposed_env(path)}, timeout=300)
    # Drivers leak too, so only what our own code allocated counts.
    assert not re.search(r"#1 .*/(interpose|(?<!tests/)opengl|src)/[\w/]+\.c:", done.stderr)
    assert done.stdout == run([scenes(), scene], {**env, "ASAN_OPTIONS": "detect_leaks=0"},
                              timeout=300).stdout
    return Trace(path, done)


def record(folder, command, *options, env=None, driver="llvmpipe", windowed=False, utrace=None):
    need_programs(*["xvfb-run"] * windowed)
    path = folder / "trace.pftrace"
    return Trace(path, run([*["xvfb-run", "-a"] * windowed, utrace or build().utrace, "record",
                            "-o", path, *options, "--", *command],
                           {**opengl_env(driver), **(env or {})}, timeout=300))
