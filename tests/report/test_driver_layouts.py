"""Each Mesa driver's traces, laid out as its source writes them, give the right report.

Every trace here has a frame each 10 ms, and a GPU that is busy for 2 ms of it.
"""
import json

import pytest
from readers.protobuf import BEGIN, CLEARED, END, event, packet, thread

from support import build, run

MS = 1_000_000
FRAMES = 20
STARTS = [(100 + 10 * frame) * MS for frame in range(FRAMES)]
FIRST_LABEL_IID = 1 << 32


def report(tmp_path, data, *options):
    trace = tmp_path / "trace"
    trace.write_bytes(data.encode() if isinstance(data, str) else data)
    return json.loads(run([build().make("cli") / "utrace", "report", "--json", *options,
                           trace]).stdout)


def self_times(result):
    """{"outer/inner": milliseconds in each frame}"""
    found, names = {}, []
    for row in result["tree"]:
        names[row["depth"]:] = [row["name"]]
        if row["domain"] == "gpu":
            found["/".join(names)] = row["self_ns"] / MS / row["count"]
    return found


def in_order_of_ends(ranges):
    """`ranges` are (queue, stage, start, end) in milliseconds. A driver writes one at its end."""
    return [(queue, stage, start + round(first * MS), round((last - first) * MS))
            for start in STARTS
            for queue, stage, first, last in sorted(ranges, key=lambda each: each[3])]


def interned_trace(ranges, labels=()):
    """As Intel's drivers, radeonsi and PanVK write."""
    names = dict.fromkeys(name for each in ranges for name in each[:2])
    iids = {name: index + (FIRST_LABEL_IID if name in labels else 2)
            for index, name in enumerate(names)}
    tables = [(23, [(1, 1), (2, 700)]),
              *((24, [(1, iid), (2, name)]) for name, iid in iids.items())]
    return packet(CLEARED, (12, tables)) + b"".join(
        packet((8, start), (53, [(1, number), (2, duration), (5, 1), (13, iids[queue]),
                                 (14, iids[stage])]))
        for number, (queue, stage, start, duration) in enumerate(in_order_of_ends(ranges)))


def indexed_trace(ranges, labels=()):
    """As Turnip and freedreno write. Only labels are interned."""
    queues, stages = (list(dict.fromkeys(each[part] for each in ranges)) for part in (0, 1))
    lists = [*((2, [(1, name)]) for name in queues), *((3, [(1, name)]) for name in stages)]
    interned = [(24, [(1, FIRST_LABEL_IID + index), (2, name)])
                for index, name in enumerate(labels)]
    return packet(CLEARED, (79, 700), (12, interned), (53, [(7, lists)])) + b"".join(
        packet((8, start), (79, 700), (53, [
            (1, 0), (2, duration), (3, queues.index(queue)),
            (14, FIRST_LABEL_IID + labels.index(stage)) if stage in labels
            else (4, stages.index(stage))]))
        for queue, stage, start, duration in in_order_of_ends(ranges))


def presents(wait_ms=0):
    """Mesa's own CPU scopes."""
    scopes = [(start + first * MS, name, duration * MS) for start in STARTS
              for first, name, duration in [(0, "vk_common_WaitForFences", wait_ms),
                                            (9, "wsi_QueuePresentKHR", 1)]]
    return packet(CLEARED, thread(5, 700, 700, "game"), sequence=3) + b"".join(
        packet((8, start), event(BEGIN, (11, 5), (23, name)), sequence=3) +
        packet((8, start + duration), event(END, (11, 5)), sequence=3)
        for start, name, duration in scopes)


def assert_busy_for_a_fifth(result):
    assert result["frame_time"]["median_ns"] == 10 * MS
    assert result["gpu_busy"]["median_ns"] == 2 * MS
    assert result["bound"] != "gpu" and result["unmatched"] == 0


@pytest.mark.parametrize("container, number", [("cmd_buffer", "{}"), ("batch", "{:02}")])
def test_intel_in_perfetto(tmp_path, container, number):
    def queue(index, kind):
        return f"my-game-render0-{number.format(index)}-{kind}"

    result = report(tmp_path, interned_trace([
        (queue(1, "frame"), "frame", 0, 9), (queue(0, "queue"), "world", 0.5, 8),
        (queue(2, "cmd-buffer"), container, 1, 3), (queue(2, "cmd-buffer"), "shadows", 1.1, 2.9),
        (queue(8, "render-pass"), "render_pass", 1.2, 2.7),
        (queue(10, "draw"), "draw_indexed", 1.3, 2.3), (queue(4, "stall"), "stall", 2.4, 2.6),
    ], labels=["world", "shadows"]))
    assert_busy_for_a_fifth(result)
    inside = f"frame/world/{container}"
    assert self_times(result) == pytest.approx({
        "frame": 0, "frame/world": 0, inside: 0.2, f"{inside}/shadows": 0.3,
        f"{inside}/shadows/render_pass": 0.3, f"{inside}/shadows/render_pass/draw_indexed": 1,
        f"{inside}/shadows/render_pass/stall": 0.2})
    assert result["frames"] == FRAMES


def test_an_intel_frame_with_no_work_is_idle(tmp_path):
    result = report(tmp_path, interned_trace([("game-render0-1-frame", "frame", 0, 9),
                                              ("game-compute0-2-cmd-buffer", "cmd_buffer", 1, 3)]))
    assert_busy_for_a_fifth(result)


def test_radeonsi_in_perfetto(tmp_path):
    result = report(tmp_path, interned_trace([
        ("game-render-2-draw", "draw", 1, 2.5), ("game-render-1-compute", "compute", 1.1, 3),
    ]) + presents(), "--frame-on", "wsi_QueuePresentKHR")
    assert_busy_for_a_fifth(result)
    assert self_times(result) == pytest.approx({"draw": 1.5, "compute": 0.5})


def test_turnip_in_perfetto(tmp_path):
    main = "GPU Queue 0"
    result = report(tmp_path, indexed_trace([
        (main, "Command Buffer", 1, 3), ("GPU Queue 1", "Concurrent Binning", 1.1, 1.5),
        ("Annotations", "scene", 1.1, 2.9), (main, "Render Pass", 1.2, 2.8),
        (main, "GMEM", 1.5, 2.5),
    ], labels=["scene"]) + presents(wait_ms=3), "--frame-on", "wsi_QueuePresentKHR")
    assert_busy_for_a_fifth(result)
    assert self_times(result) == pytest.approx({
        "Command Buffer": 0.2, "Command Buffer/scene": 0.2, "Command Buffer/scene/Render Pass": 0.6,
        "Command Buffer/scene/Render Pass/GMEM": 1, "Concurrent Binning": 0.4})
    assert (result["gpu_wait"]["median_ns"], result["present_wait"]["median_ns"]) == (3 * MS, MS)


def test_freedreno_in_perfetto(tmp_path):
    result = report(tmp_path, indexed_trace([
        ("GPU Queue 0", "Surface", 1, 3), ("GPU Queue 0", "Binning", 1.1, 1.6),
    ]) + presents(), "--frame-on", "wsi_QueuePresentKHR")
    assert_busy_for_a_fifth(result)
    assert self_times(result) == pytest.approx({"Surface": 1.5, "Surface/Binning": 0.5})


def test_panvk_in_perfetto(tmp_path):
    result = report(tmp_path, interned_trace([
        ("game-queue-0", "CMDBUF", 1, 1.5), ("game-queue-0", "RENDER", 1.1, 1.4),
        ("game-queue-1", "CMDBUF", 1, 3), ("game-queue-1", "SYNC_WAIT", 1.1, 1.5),
        ("game-queue-1", "RENDER", 1.6, 2.9), ("game-queue-2", "CMDBUF", 1, 1.1),
    ]) + presents(), "--frame-on", "wsi_QueuePresentKHR")
    assert_busy_for_a_fifth(result)
    assert self_times(result)["CMDBUF/RENDER"] == pytest.approx((0.3 + 1.3) / 2)


# The vertex queue waits for the fragment queue's long pass, and then starts the next.
PANVK_QUEUES = [
    [("CMDBUF", 1, 3), ("RENDER", 1, 1.1), ("BARRIER", 1.1, 2.9), ("SYNC_WAIT", 1.15, 2.8)],
    [("CMDBUF", 1, 3), ("RENDER", 1.01, 2.8), ("SYNC_WAIT", 1.02, 1.15)]]


def gpu_hotspots(result):
    """{title: milliseconds in each frame}"""
    return {spot["title"]: spot["self_ns"] / MS / FRAMES for spot in result["hotspots"]
            if spot["domain"] == "gpu"}


def test_a_panvk_queue_that_waits_for_another_is_no_hotspot(tmp_path):
    ranges = [(f"game-queue-{number}", *each) for number, queue in enumerate(PANVK_QUEUES)
              for each in queue]
    result = report(tmp_path, interned_trace(ranges) + presents(),
                    "--frame-on", "wsi_QueuePresentKHR")
    assert_busy_for_a_fifth(result)
    assert gpu_hotspots(result) == pytest.approx({
        "RENDER": 0.1 + 0.01 + 1.65, "BARRIER": 0.05 + 0.1,
        "CMDBUF (between its ranges)": 0.1 + 0.01 + 0.2})


def test_a_dispatch_that_ends_with_the_one_before_it_takes_none_of_its_time(tmp_path):
    result = report(tmp_path, interned_trace([
        ("game-render0-1-frame", "frame", 0, 9), ("game-render0-5-compute", "compute", 1, 3),
        ("game-render0-5-compute", "compute_indirect", 1.1, 3)]))
    assert self_times(result) == {"frame": 0, "frame/compute": 2, "frame/compute_indirect": 0}


def csv(*batches):
    """A batch is "NAME@MILLISECONDS ..."."""
    rows = [f"{frame},{batch},{start + round(float(time) * MS)},{name},"
            for frame, start in enumerate(STARTS) for batch, events in enumerate(batches)
            for name, time in (word.split("@") for word in events.split())]
    return "\n".join(["frame,batch,time_ns,event,", *rows, ""])


@pytest.mark.parametrize("converted", [False, True])
@pytest.mark.parametrize("batches, expected", [
    pytest.param(["intel_begin_frame@0", "intel_begin_cmd_buffer@1 intel_begin_draw@1.5 "
                  "intel_end_draw@2.5 intel_end_cmd_buffer@3", "intel_end_frame@9"],
                 {"frame": 0, "frame/cmd_buffer": 1, "frame/cmd_buffer/draw": 1}, id="ANV"),
    pytest.param(["intel_begin_frame@0.9 intel_begin_batch@1 intel_end_batch@2",
                  "intel_begin_batch@8 intel_end_batch@9 intel_end_frame@9.1"],
                 {"frame": 0, "frame/batch": 1}, id="iris"),
    pytest.param(["si_begin_draw@1 si_end_draw@2.5 si_begin_compute@1.1 si_end_compute@3"],
                 {"draw": 1.5, "compute": 0.5}, id="radeonsi"),
    pytest.param(["flush_batch@1 start_render_pass@1 start_tile@1.2 start_draw_ib@1.5 "
                  "end_draw_ib@2.5 end_render_pass@3"],
                 {"render_pass": 1, "render_pass/draw_ib": 1}, id="freedreno"),
    pytest.param(["begin_cmdbuf@1 begin_render@1 end_render@1.5 end_cmdbuf@1.5",
                  "begin_cmdbuf@1 begin_sync64_wait@1 end_sync64_wait@1.5 begin_render@1.5 "
                  "end_render@3 end_cmdbuf@3", "begin_cmdbuf@1 end_cmdbuf@1"],
                 {"cmdbuf": 0, "cmdbuf/render": 1, "cmdbuf/sync64_wait": 0}, id="PanVK"),
    pytest.param(["begin_cmdbuf@1 begin_barrier@1 begin_sync32_wait@1.1 end_sync32_wait@2.9 "
                  "end_barrier@3 end_cmdbuf@3",
                  "begin_cmdbuf@1 begin_render@1.1 end_render@2.9 end_cmdbuf@3"],
                 {"cmdbuf": 0, "cmdbuf/barrier": 0.2, "cmdbuf/barrier/sync32_wait": 0,
                  "cmdbuf/render": 1.8}, id="PanVK, the waiting queue first"),
    pytest.param(["intel_begin_frame@0",
                  "intel_begin_cmd_buffer@1 intel_begin_render_pass@1 intel_begin_draw@1 "
                  "intel_end_draw@2.5 intel_end_render_pass@2.5 intel_begin_blorp@1 "
                  "intel_end_blorp@3 intel_end_cmd_buffer@3", "intel_end_frame@9"],
                 {"frame": 0, "frame/cmd_buffer": 0, "frame/cmd_buffer/render_pass": 0,
                  "frame/cmd_buffer/render_pass/draw": 1.5, "frame/cmd_buffer/blorp": 0.5},
                 id="ANV, starts in one tick"),
])
def test_print_formats(tmp_path, batches, expected, converted):
    data = csv(*batches).encode()
    if converted:
        data = run([build().make("cli") / "utrace", "convert", "-", "-o", "-"], input=data,
                   text=False).stdout
    result = report(tmp_path, data)
    assert_busy_for_a_fifth(result)
    assert self_times(result) == pytest.approx(expected)
