"""Makes traces, and runs `utrace report` and `utrace diff` on them."""
import json

from perfetto.replaying import QUEUE, THREAD, Stream
from support import build, run

MS = 1_000_000
HOSTILE = ["</script><img src=x>", "<!--<script>", "\x1b[2J\x1b]0;title\x07", 'a"b\\c', "\x9b31m"]


def utrace(*arguments, variant="asan", **options):
    return run([build(variant).make("cli") / "utrace", *arguments], **options)


def report(trace, *options):
    return json.loads(utrace("report", "--json", *options, trace).stdout)


def sums(result, *keys):
    """{name: (count, total, self)}, or the given keys instead."""
    keys = keys or ("count", "total_ns", "self_ns")
    found = {row["name"]: tuple(row[key] for key in keys) for row in result["ranges"]}
    assert len(found) == len(result["ranges"])
    return found


def paths(result):
    """{"outer/inner": (count, total, self)}"""
    found, names = {}, []
    for row in result["tree"]:
        names[row["depth"]:] = [row["name"]]
        found["/".join(names)] = (row["count"], row["total_ns"], row["self_ns"])
    return found


def causes(frame, key="causes"):
    return [("/".join(cause["path"]), cause["time_ns"], cause["typical_ns"])
            for cause in frame[key]]


def save(stream, folder, name="trace.pftrace"):
    stream.replay(folder / name, variant="default")
    return folder / name


def game(frames, gpu=lambda frame: 4 * MS, cpu=lambda frame: 2 * MS, wait=0, present=0,
         name="shadows"):
    """A thread that updates, submits, waits and presents, and then all its GPU work: last, as in a
    recording. `name` is the pass that takes `gpu(frame)`."""
    stream = Stream()
    thread, queue = stream.track(THREAD, "main"), stream.track(QUEUE, "graphics")
    now, work = MS, []
    for frame in range(frames):
        steps = {"update": cpu(frame), "vkQueueSubmit": 1000,
                 "vkWaitForFences": gpu(frame) + wait if wait else 0, "vkQueuePresentKHR": present}
        for step, duration in steps.items():
            if step == "vkQueueSubmit":
                work.append(now)
            if duration:
                stream.scope(thread, now, now + duration, step, submission=frame + 1)
            now += duration
        stream.add("frame", thread, now, frame=frame)
    for frame, start in enumerate(work):
        end = start + gpu(frame)
        stream.range(queue, start, end, "cmd_buffer", depth=0, frame=frame)
        stream.range(queue, start, end, name, depth=1, frame=frame, width=256 << frame % 2)
        stream.add("frame", queue, end, frame=frame)
    return stream


def write_csv(path, frames):
    """Each frame is a list of (name, duration) inside one command buffer, in Mesa's CSV."""
    lines, now = ["frame,batch,time_ns,event,"], 1000
    for number, passes in enumerate(frames):
        lines.append(f"{number},0,{now},start_cmd_buffer,")
        for name, duration in passes:
            name, _, args = name.partition(" ")
            lines.append(f"{number},0,{now},start_{name},{args}")
            now += round(duration)
            lines.append(f"{number},0,{now},end_{name},")
        lines.append(f"{number},0,{now},end_cmd_buffer,")
        now += 1000
    path.write_text("\n".join(lines) + "\n")
    return path
