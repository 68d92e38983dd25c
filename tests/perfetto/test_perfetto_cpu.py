"""CPU events in the file, as Perfetto's trace processor sees them."""
import resource

import pytest

from perfetto_queries import DROPPED, count, rows, tree, value
from replaying import COUNTER, NAMED, PROCESS, QUEUE, THREAD, Stream
from support import assert_healthy


def test_scopes_nest_on_their_named_thread(tmp_path):
    stream = Stream()
    main = stream.track(THREAD, "old", tid=7)
    stream.add("begin", main, 1000, name="outer", id=1)
    stream.scope(main, 1000, 1200, "inner", id=200)
    stream.scope(main, 5 * 10**9, 6 * 10**9, "inner", id=200)
    stream.add("instant", main, 6 * 10**9 + 1, name="tick", id=20000)
    stream.add("end", main, 7 * 10**9)
    stream.track(THREAD, "render", on=main, uuid=2**63 + main, tid=7)
    stream.add("renamed", main)
    trace = stream.write(tmp_path)
    assert tree(trace) == [
        ("outer", 1000, 7 * 10**9 - 1000, None), ("inner", 1000, 200, "outer"),
        ("inner", 5 * 10**9, 10**9, "outer"), ("tick", 6 * 10**9 + 1, 0, "outer")]
    assert rows(trace, "select distinct t.name as thread, tid, p.name, pid from slice s "
                       "join thread_track k on k.id = s.track_id join thread t using (utid) "
                       "join process p using (upid)") == [("render", 7, "game", 100)]


def test_arguments_flows_counters_and_frames(tmp_path):
    stream = Stream()
    a, b, heap = stream.track(THREAD), stream.track(THREAD), stream.track(COUNTER, "heap")
    stream.scope(a, 10, 20, "load 7", format="load %u", flow=2**63 + 5, submission=9, size="4 KiB")
    stream.scope(b, 30, 40, "use", id=1, flow=2**63 + 5)
    stream.add("counter", heap, 25, value=-1.5)
    stream.add("counter", heap, 15, value=1e300)
    stream.add("frame", a, 50, frame=3)
    stream.add("instant", a, 60, name="frame")
    trace = stream.write(tmp_path)
    assert rows(trace, "select key, display_value from slice join args using (arg_set_id) "
                       "where name = 'load 7' and key like 'debug.%' order by key") == [
        ("debug.name_format", "load %u"), ("debug.size", "4 KiB"), ("debug.submission_id", "9")]
    assert rows(trace, "select o.name as a, i.name as b from flow join slice o on o.id = slice_out "
                       "join slice i on i.id = slice_in") == [("load 7", "use")]
    assert rows(trace, "select name, ts, value from counter c join process_counter_track t "
                       "on t.id = c.track_id order by ts") == [
        ("heap", 15, 1e300), ("heap", 25, -1.5)]
    assert rows(trace, "select category, extract_arg(arg_set_id, 'debug.frame') from slice "
                       "where name = 'frame' order by ts") == [("utrace.frame", 3), (None, None)]


@pytest.mark.parametrize("kind", [THREAD, NAMED])
@pytest.mark.parametrize("end_ns, durations", [(0, [-1, -1]), (90, [70, 60]), (25, [10, 0])])
def test_lone_end_is_ignored_and_close_ends_scopes(tmp_path, kind, end_ns, durations):
    stream = Stream()
    track = stream.track(kind, "t")
    stream.add("end", track, 10)
    stream.add("begin", track, 20, name="outer", id=1)
    stream.add("begin", track, 30, name="inner", id=2)
    stream.add("close", at=end_ns)
    assert tree(stream.write(tmp_path)) == [
        ("outer", 20, durations[0], None), ("inner", 30, durations[1], "outer")]


def test_two_copies_of_the_library_share_a_thread(tmp_path):
    stream = Stream()
    program, layer = (stream.track(THREAD, "main", uuid=55, tid=100) for _ in range(2))
    stream.scope(layer, 20, 30, "vkQueueSubmit", id=1)
    stream.add("track_end", layer)
    stream.scope(program, 10, 40, "draw", id=2)
    trace = stream.write(tmp_path)
    assert tree(trace) == [("draw", 10, 30, None), ("vkQueueSubmit", 20, 10, "draw")]
    assert value(trace, "select count(*) from thread where tid = 100") == 1


def test_named_track_takes_edges_in_any_order(tmp_path):
    stream = Stream()
    track = stream.track(NAMED, "display")
    stream.scope(track, 500, 600, "last")
    stream.add("end", track, 150)
    stream.add("begin", track, 100, name="end came first")
    stream.add("begin", track, 200, name="a")
    stream.add("begin", track, 300, name="b")
    stream.add("end", track, 250)
    stream.add("end", track, 350)
    trace = stream.write(tmp_path)
    assert tree(trace) == [("end came first", 100, 50, None), ("a", 200, 50, None),
                           ("b", 300, 50, None), ("last", 500, 100, None)]
    assert rows(trace, "select distinct t.name from slice s join process_track t "
                       "on t.id = s.track_id") == [("display",)]


def test_any_text_is_safe(tmp_path):
    stream = Stream()
    thread, queue = stream.track(THREAD, "t\udcff"), stream.track(QUEUE, "q\udcff")
    names = ["a\udcffb\udcc3", "é" * 32768, "x" * 127, "y" * 128, "z" * 16384]
    for i, name in enumerate(names):
        stream.scope(thread, 100 * i, 100 * i + 1, name, id=i + 1, text=name)
        stream.scope(thread, 100 * i + 2, 100 * i + 3, name, **{"": "nameless"})
        stream.range(queue, 100 * i + 4, 100 * i + 5, name, text=name)
    trace = stream.write(tmp_path)
    assert [row[0] for row in tree(trace)] == [
        name for name in ["a\ufffdb\ufffd", *names[1:]] for _ in range(3)]
    stream.replay(trace, env={"UTRACE_COMPRESS": 0})
    assert b"a\xffb" not in trace.read_bytes()


def test_formatted_names_of_every_length(tmp_path):
    stream = Stream()
    thread = stream.track(THREAD)
    for size in range(1, 200):
        stream.scope(thread, size << 50, (size << 50) + 1, "n" * size, format="%s", format_id=9000)
    assert rows(stream.write(tmp_path), "select name, ts, extract_arg(arg_set_id, "
                                        "'debug.name_format') from slice order by ts") == [
        ("n" * size, size << 50, "%s") for size in range(1, 200)]


def test_losses_are_marks_with_exact_counts(tmp_path):
    stream = Stream()
    for kind in (THREAD, NAMED, COUNTER, QUEUE, PROCESS):
        stream.add("loss", stream.track(kind, "t"), 10 + kind, count=10**kind)
    stream.add("unmatched", 1, 20, count=3)
    trace = stream.write(tmp_path)
    assert value(trace, DROPPED) == 11111
    assert rows(trace, "select s.name, t.name as track from slice s join process_track t "
                       "on t.id = s.track_id where ts in (11, 13, 20) order by ts") == [
        ("10 events dropped", "utrace losses"), ("1000 events dropped", "t"),
        ("3 starts or ends unmatched", "utrace losses")]


def test_empty_trace_opens_and_has_the_version(tmp_path):
    assert b"utrace.format.2" in Stream().write(tmp_path).read_bytes()


@pytest.mark.parametrize("threads, step_ns", [(1, 50), (300, 10000), (8, 2 * 10**6)])
def test_a_scope_takes_at_most_28_bytes(tmp_path, threads, step_ns):
    stream = Stream()
    for thread in [stream.track(THREAD) for _ in range(threads)]:
        for i in range(60000 // threads):
            stream.scope(thread, 2 * i * step_ns, (2 * i + 1) * step_ns, "work", id=1)
    trace = stream.write(tmp_path)
    assert count(trace, "work") == 60000
    assert trace.stat().st_size <= 28 * 60000


def churn(rounds):
    """Every thread, name, format and value is new; later threads have earlier times."""
    stream = Stream()
    queue = stream.track(QUEUE, "gfx")
    for i in range(rounds):
        thread = stream.track(THREAD, f"t{i}", on=0)
        start = 10**9 - 10 * i
        stream.scope(thread, start, start + 5, f"n{i}", id=5 * i + 1, format=f"f{i}")
        stream.add("track_end", thread)
        stream.range(queue, 10 * i, 10 * i + 5, f"n{i}", depth=0, text=i)
    return stream


def test_short_threads_and_endless_names_keep_their_own(tmp_path):
    trace = churn(5000).write(tmp_path)
    assert value(trace, "select count(*) from slice s join thread_track k on k.id = s.track_id "
                        "join thread t using (utid) where t.name = 't' || substr(s.name, 2) and "
                        "extract_arg(s.arg_set_id, 'debug.name_format') = 'f' || substr(s.name, 2) "
                        "and dur = 5") == 5000
    assert value(trace, "select count(*) from gpu_slice where name = 'n' || (ts / 10)") == 5000


def test_memory_is_bounded_when_all_is_different(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (5 << 20, 5 << 20))

    result = churn(100000).replay(tmp_path / "trace", variant="default", preexec_fn=limit)
    assert (result.stdout.split()[0], result.stderr) == ("0", "")


@pytest.mark.parametrize("compress, size", [(0, 300000), (1, 3000)])
def test_failed_write_leaves_whole_packets_and_is_counted(tmp_path, compress, size):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    stream = Stream()
    thread = stream.track(THREAD)
    for i in range(30000):
        stream.scope(thread, 2 * i, 2 * i + 1, "work", id=1)
    trace = tmp_path / "trace"
    result = stream.replay(trace, preexec_fn=limit, check=False, env={"UTRACE_COMPRESS": compress})
    assert result.returncode == 1
    assert result.stderr.count("utrace:") == 1
    assert_healthy(trace)
    assert 0 < count(trace, "work") == 30000 - int(result.stdout.split()[0])


def test_each_failed_allocation_is_counted(tmp_path):
    stream = Stream()
    thread, named = stream.track(THREAD), stream.track(NAMED, "named")
    queue = stream.track(QUEUE, "gfx", on=40)
    stream.add("begin", thread, 10, name="outer", id=1, format="%s")
    stream.scope(thread, 20, 30, "huge", id=300, text="x" * 400000)
    stream.scope(thread, 40, 50, "plain", id=2)
    stream.add("end", thread, 60)
    stream.scope(named, 70, 80, "given")
    stream.range(queue, 100, 200, "first", depth=0)
    stream.range(queue, 150, 250, "second", depth=0)
    others = {("outer", 10, 50), ("huge", 20, 10), ("plain", 40, 10), ("given", 70, 10)}

    trace = tmp_path / "trace"
    totals = []
    for failing in range(int(stream.replay(trace).stdout.split()[1])):
        result = stream.replay(trace, failing, check=False)
        if result.returncode == 3:
            continue
        assert result.returncode == 0, result.stderr
        assert_healthy(trace)
        kept = set(rows(trace, "select name, ts, dur from slice where category is null"))
        # The second range is drawn from the end of the first, which may be lost before it is seen.
        ranges = {("first", 100, 100), ("second", 200, 50)}
        assert kept <= others | ranges or kept == others | {("second", 150, 100)}
        totals.append((len(kept), value(trace, DROPPED)))
    assert set(totals) == {(6, 0), (5, 1)}
