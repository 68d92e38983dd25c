"""Runs programs under the OpenCL layer, and reads what it traced."""
import collections
import functools
import json
import re
from pathlib import Path

from support import assert_healthy, build, opencl_env, run, sql

HERE = Path(__file__).parent
RANGES = """select gpu_slice.name, ts, dur, arg_set_id, submission_id, track.name as track
            from gpu_slice join track on track_id = track.id order by ts, gpu_slice.id"""
ARGS = """select arg_set_id, key, display_value from args
          where arg_set_id in (select arg_set_id from gpu_slice)"""
SCOPES = """select slice.name, ts, dur from slice join thread_track on track_id = thread_track.id
            where slice.name != 'thread_times' order by ts"""


@functools.cache
def program(name, variant="asan"):
    return build(variant).compile(HERE / f"{name}.c", libs=["OpenCL" if name == "scenes" else "dl"])


class Trace:
    def __init__(self, path, done):
        assert_healthy(path)
        self.path, self.stdout, self.stderr = path, done.stdout, done.stderr
        self.messages = [line for line in re.findall(r"^utrace: (.*)", done.stderr, re.MULTILINE)
                         if "ui.perfetto.dev" not in line]
        self.ranges, arg_rows, self.scopes = sql(path, RANGES, ARGS, SCOPES)
        self.args = collections.defaultdict(dict)
        for row in arg_rows:
            self.args[row["arg_set_id"]][row["key"]] = row["display_value"]
        self.counts = collections.Counter(row["name"] for row in self.ranges)
        self.scope_counts = collections.Counter(row["name"] for row in self.scopes)
        self.report = json.loads(run([build().utrace, "report", "--json", path]).stdout)

    def named(self, name):
        return [row for row in self.ranges if row["name"] == name]

    def values(self, name, keys):
        """For each range of that name, the values of `keys`, joined by spaces."""
        return [" ".join(self.args[row["arg_set_id"]][key] for key in keys.split())
                for row in self.named(name)]

    def assert_complete(self):
        assert (self.messages, self.report["dropped"], self.report["unmatched"]) == ([], 0, 0)


def sanitized_env(path):
    """With the layer that AddressSanitizer checks."""
    return {"OPENCL_LAYERS": build("asan").make("opencl") / "libutrace-opencl.so",
            "UTRACE_PFTRACE": path, "LSAN_OPTIONS": "exitcode=0"}


def play(folder, scene, env=None, name="scenes", driver="pocl"):
    path = folder / "trace.pftrace"
    done = run([program(name), scene], {**opencl_env(driver), **sanitized_env(path), **(env or {})},
               timeout=300)
    # Drivers leak too, so only what our own code allocated counts.
    assert not re.search(r"#1 .*/(interpose|(?<!tests/)opencl|src)/[\w/]+\.c:", done.stderr)
    return Trace(path, done)


def untraced_output(scene, name="scenes", driver="pocl"):
    return run([program(name), scene], {**opencl_env(driver), "ASAN_OPTIONS": "detect_leaks=0"},
               timeout=300).stdout


def record(folder, command, *options, env=None, utrace=None):
    path = folder / "trace.pftrace"
    argv = [utrace or build().utrace, "record", "-o", path, *options, "--", *command]
    return Trace(path, run(argv, {**opencl_env(), **(env or {})}, timeout=300))
