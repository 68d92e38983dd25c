"""Files that Perfetto's real daemon wrote, with its own packets among utrace's."""
import collections

import pytest
from perfetto.traced import CPU, GPU
from reading import read
from support import sql

COMPRESSED = "compression_type: COMPRESSION_TYPE_DEFLATE"


def scope_totals(trace):
    stacks, totals = collections.defaultdict(list), collections.defaultdict(lambda: (0, 0))
    for event in trace.of("begin", "end"):
        stack = stacks[event["index"]]
        if event["type"] == "begin":
            stack.append(event)
        elif stack:
            begin = stack.pop()
            count, total = totals[begin["name"]]
            totals[begin["name"]] = count + 1, total + event["time"] - begin["time"]
    return totals


@pytest.mark.parametrize("compression", ["", COMPRESSED])
def test_totals_agree_with_the_trace_processor(stage, compression):
    stage.daemon()
    puppets = [stage.puppet(), stage.puppet()]
    recording = stage.record(CPU + GPU + compression)
    for puppet in puppets:
        puppet.wait_on()
        puppet.pairs(2000)
        puppet.threads(3)
        puppet.range(60000, "large")
    path = recording.stop()
    assert (b"v" * 1000 in path.read_bytes()) == (not compression)

    trace = read(path)
    rows, = sql(path, "select name, count(*) n, sum(dur) ns from slice group by name")
    totals = {**scope_totals(trace), **trace.totals}
    assert totals == {row["name"]: (row["n"], row["ns"]) for row in rows}
    assert (totals["inner"][0], totals["large"]) == (4012, (2, 20))
    assert {event["pid"] for event in trace.of("begin")} == {p.process.pid for p in puppets}
    assert (trace.truncated, trace.count("loss"), trace.messages) == (False, 0, "")


def test_a_ring_buffer_that_wrapped(stage):
    stage.daemon()
    puppet = stage.puppet()
    recording = stage.record(size_kb=256, policy="RING_BUFFER")
    puppet.wait_on()
    puppet.pairs(30_000)
    path = recording.stop(healthy=False)

    trace = read(path)
    rows, = sql(path, "select count(*) n from slice where name in ('outer', 'inner')")
    assert len(trace.of("begin")) == rows[0]["n"] < 60_000
    assert {event["name"] for event in trace.of("begin")} <= {"outer", "inner"}
    assert len(trace.of("begin")) + trace.count("loss") > 1000
