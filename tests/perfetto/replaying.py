"""Describes a stream of events, and has replay.c encode it."""
from support import FAILING_ALLOCATOR, assert_healthy, build, run

THREAD, NAMED, COUNTER, QUEUE, PROCESS = range(5)


class Stream:
    def __init__(self):
        self.lines = []
        self.tracks = 0

    def add(self, what, on=0, at=0, **fields):
        pairs = {"on": on, "at": at, **fields}
        self.lines.append("\t".join([what, *(f"{key}={value}" for key, value in pairs.items())]))

    def track(self, kind, name="", on=None, **fields):
        self.tracks += 1
        on = self.tracks if on is None else on
        defaults = {"uuid": 2**63 + self.tracks, "pid": 100, "tid": 100 + self.tracks}
        self.add("track", on, kind=kind, name=name, **{**defaults, **fields})
        return on

    def scope(self, on, start, end, name, **fields):
        self.add("begin", on, start, name=name, **fields)
        self.add("end", on, end)

    def range(self, on, start, end, name, **fields):
        self.add("range", on, start, dur=end - start, name=name, **fields)

    def replay(self, *arguments, variant="asan", before=(), **options):
        program = build(variant).compile(["tests/perfetto/replay.c", FAILING_ALLOCATOR],
                                         internal=True)
        return run([*before, program, *arguments], input="\n".join([*self.lines, ""]), **options)

    def write(self, folder):
        trace = folder / "trace.pftrace"
        assert self.replay(trace).stderr == ""
        assert_healthy(trace)
        return trace
