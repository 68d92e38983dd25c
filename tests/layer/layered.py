"""Runs programs under the layer, above the validation layer, and reads what it traced."""
import collections
import dataclasses
import functools
import json
import re
from pathlib import Path

from support import assert_healthy, build, run, sql, stacked_layers

HERE = Path(__file__).parent
STACKS = ["debian", "new"]
RANGES = "select id, parent_id, track_id, name, ts, dur, arg_set_id from gpu_slice"
ARGS = ("select arg_set_id, key, display_value from args "
        "where arg_set_id in (select arg_set_id from gpu_slice)")


@functools.cache
def scenes(variant):
    return build(variant).compile(
        sorted(HERE.glob("*scenes.c")) + [HERE / "stage.c"], vkx=True,
        shaders=[HERE / name for name in
                 ("dot.vert", "white.frag", "idle.comp", "consume.comp", "empty.mesh",
                  "idle.rgen", "black.frag", "cover.vert")])


def validation_messages(done):
    return set(re.findall(r"Validation \w+(?: \w+)?: \[ (\S+) \]", done.stdout + done.stderr))


@dataclasses.dataclass
class Range:
    name: str
    start: int
    end: int
    track: int
    parent: str
    args: dict

    def encloses(self, other):
        return self.start <= other.start and other.end <= self.end


class Trace:
    def __init__(self, path, done):
        assert_healthy(path)
        self.path, self.stdout, self.stderr = path, done.stdout, done.stderr

    @functools.cached_property
    def ranges(self):
        """In the order of their starts."""
        rows, arg_rows = sql(self.path, RANGES + " order by ts, id", ARGS)
        args = collections.defaultdict(dict)
        for row in arg_rows:
            args[row["arg_set_id"]][row["key"]] = row["display_value"]
        names = {row["id"]: row["name"] for row in rows}
        return [Range(row["name"], row["ts"], row["ts"] + row["dur"], row["track_id"],
                      names.get(row["parent_id"]), args[row["arg_set_id"]]) for row in rows]

    @property
    def counts(self):
        rows = sql(self.path, "select name, count(*) as n from gpu_slice group by name")[0]
        return {row["name"]: row["n"] for row in rows}

    @property
    def scopes(self):
        rows = sql(self.path, "select slice.name, count(*) as n from slice "
                              "join thread_track on track_id = thread_track.id group by 1")[0]
        return {row["name"]: row["n"] for row in rows}

    @functools.cached_property
    def report(self):
        return json.loads(run([build().utrace, "report", "--json", self.path]).stdout)

    def scope_values(self, name, keys):
        """As values(), for CPU scopes."""
        columns = ", ".join(f"(select display_value from args where key = 'debug.{key}' and "
                            f"arg_set_id = slice.arg_set_id) as \"{key}\"" for key in keys.split())
        rows, = sql(self.path, f"select {columns} from slice where name = '{name}' order by ts")
        return [" ".join(row[key] or "-" for key in keys.split()) for row in rows]

    def named(self, name):
        return [found for found in self.ranges if found.name == name]

    def values(self, name, keys):
        """For each range of that name, the values of `keys`, joined by spaces."""
        return [" ".join(found.args[key] or "-" for key in keys.split())
                for found in self.named(name)]


def play(folder, scene, stack, *, layer=None, program=None, tracepoints="all,-barrier",
         words="indirects", allowed=(), validate=True, host_signals=False, variables=None):
    """`layer` and `program` are build variants; by default, those with the stack's headers."""
    layer = layer or {"debian": "default", "new": "vulkan-new"}[stack]
    env = stacked_layers(stack, above={"VK_LAYER_UTRACE_gpu": build(layer).make("layer")},
                         validate=validate, below={}, host_signals=host_signals)
    path = folder / f"{scene}.pftrace"
    done = run([scenes(program or layer), scene], {
        **env, "UTRACE_PFTRACE": path, "UTRACE": words, "UTRACE_VK_TRACEPOINT": tracepoints,
        "LP_NUM_THREADS": "0",  # lavapipe would wake its threads for every timestamp
        "LSAN_OPTIONS": "exitcode=0", "UBSAN_OPTIONS": "halt_on_error=1", **(variables or {}),
    }, timeout=180)
    assert validation_messages(done) == set(allowed), done.stdout + done.stderr
    # Drivers leak too, so only what our own code allocated counts.
    assert not re.search(r"#1 .*/(layer|src)/[\w/]+\.c:", done.stderr), done.stderr
    trace = Trace(path, done)
    assert (trace.report["dropped"], trace.report["unmatched"]) == (0, 0)
    return trace
