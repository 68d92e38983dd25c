"""Runs the readers, under the sanitizers, and gives their events to the tests."""
import collections
import dataclasses
import functools
import json
from pathlib import Path

from support import ROOT, build, run, sql

TRACES = Path(__file__).parent / "traces"
MIB = 1 << 20
REFUSED = 3
UNKNOWN = 0xFFFFFFFF


def sample(name):
    return (TRACES / name).read_bytes()


def compile_with_readers(source, variant="asan"):
    sources = [source, *sorted((ROOT / "cli/read").rglob("*.c"))]
    return build(variant).compile(sources, internal=True, libs=["yajl", "z", "deflate", "zstd"])


@functools.cache
def dumper():
    return compile_with_readers("tests/readers/dump_events.c")


@dataclasses.dataclass
class Trace:
    events: list
    format: str
    truncated: bool
    messages: str

    def of(self, *types):
        return [event for event in self.events if event["type"] in types]

    def count(self, kind):
        return sum(event["count"] for event in self.of(kind))

    def fields(self, kind, *keys):
        return [tuple(event[key] for key in keys) for event in self.of(kind)]

    @property
    def slices(self):
        """(name, start, duration) of each, sorted. An unfinished one lasts -1, as in Perfetto."""
        found, stacks = [], collections.defaultdict(list)
        for event in self.events:
            stack = stacks[event["index"]]
            if event["type"] == "begin":
                stack.append(event)
            elif event["type"] == "end":
                begin = stack.pop()
                found.append((begin["name"], begin["time"], event["time"] - begin["time"]))
            elif event["type"] == "track_end":
                found += [(begin["name"], begin["time"], -1) for begin in stack]
                stack.clear()
        return sorted(found)

    @property
    def totals(self):
        """The count and the total time of each range."""
        times = collections.defaultdict(list)
        for event in self.of("range"):
            times[event["name"]].append(event["duration"])
        return {name: (len(values), sum(values)) for name, values in times.items()}


def dump(data, *options):
    if isinstance(data, Path):
        return run([dumper(), data, *options], check=False, text=False)
    data = data.encode() if isinstance(data, str) else data
    return run([dumper(), "-", *options], input=data, check=False, text=False)


def read(data, *options):
    """`data` is a path, or what to pipe in."""
    done = dump(data, *options)
    assert done.returncode == 0, done.stderr.decode()
    *events, result = map(json.loads, done.stdout.splitlines())
    return Trace(events, messages=done.stderr.decode(), **result)


def assert_agrees_with_perfetto(path):
    """Returns the trace. Instants are slices to Perfetto, so those of no duration are left out."""
    rows, = sql(path, "select name, printf('%d', ts) ts, dur from slice where dur != 0")
    trace = read(path)
    ours = [each for each in trace.slices if each[2]]
    assert ours and ours == sorted((row["name"], int(row["ts"]), row["dur"]) for row in rows)
    return trace


def refusal(data):
    done = dump(data)
    assert done.returncode == REFUSED, done.stderr.decode()
    return done.stderr.decode()
