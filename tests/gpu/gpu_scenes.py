"""Plays the scenes of *_scenes.c, and reads their traces with Perfetto's trace processor."""
import functools
from pathlib import Path

from support import assert_healthy, build, run, sql

HERE = Path(__file__).parent
TRACE = "trace.pftrace"


@functools.cache
def program(variant="asan"):
    return build(variant).compile(
        [*sorted(HERE.glob("*_scenes.c")), HERE / "stage.c", HERE / "fake_gpu.c",
         "tests/support/scene.c"],
        static=True, flags=["-Wl,--wrap=pthread_create"],
        definitions=["tests/gpu/gpu_tracepoints.py"])


def play(folder, scene, options="", variant="asan", **env):
    return run([program(variant), scene, options], {"UTRACE_PFTRACE": TRACE, **env}, cwd=folder)


def with_args(trace, table, condition):
    assert_healthy(trace)
    rows, args = sql(trace, f"select * from {table} where {condition} order by ts, depth",
                     "select arg_set_id, key, display_value from args")
    by_set = {}
    for arg in args:
        by_set.setdefault(arg["arg_set_id"], {})[arg["key"]] = arg["display_value"]
    return [{**row, "args": by_set.get(row["arg_set_id"], {})} for row in rows]


def slices(trace):
    return with_args(trace, "gpu_slice", "true")


def marks(trace, kind):
    """The arguments of each mark of that kind, with its name and time."""
    return [{"name": row["name"], "ts": row["ts"],
             **{key.removeprefix("debug."): value for key, value in row["args"].items()
                if key.startswith("debug.")}}
            for row in with_args(trace, "slice", f"category = 'utrace.{kind}'")]


def total(trace, kind):
    return sum(int(mark["count"]) for mark in marks(trace, kind))


def pass_ids(trace):
    return [int(row["args"]["id"]) for row in slices(trace) if row["name"] == "pass"]
