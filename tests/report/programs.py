"""Writes the trace of a made-up program step by step, so that every right value is known."""
from perfetto.replaying import NAMED, QUEUE, THREAD, Stream
from reporting import MS, report, save, utrace

PROGRAM, INTERPOSER, DRIVER = range(3)


class Program:
    """One thread and one queue, as an interposer records them. `now` is the thread's time."""

    def __init__(self, stream=None, pid=100, start=MS, sampled=True):
        self.stream = stream or Stream()
        self.pid, self.tid, self.sampled = pid, pid + 1, sampled
        self.thread = self.track(THREAD, "main", tid=self.tid)
        self.queue = self.track(QUEUE, "graphics", level=INTERPOSER)
        self.now = self.gpu_done = start
        self.running = self.runnable = self.frame = self.submits = 0
        self.others_running, self.render_cores = 1, 0
        self.sample()

    def track(self, kind, name, **fields):
        return self.stream.track(kind, name, pid=self.pid, **fields)

    def sample(self):
        times = {"running_ns:uint:ns": self.running, "runnable_ns:uint:ns": self.runnable,
                 "process_running_ns:uint:ns": self.running + self.others_running,
                 "render_cores:uint": self.render_cores}
        if self.sampled:
            self.stream.add("instant", self.thread, self.now, name="thread_times",
                            role="thread_times", **times)

    def run(self, duration, name=None, **fields):
        self.running += duration
        self.sleep(duration, name, **fields)

    def sleep(self, duration, name=None, results=None, **fields):
        if name:
            self.stream.add("begin", self.thread, self.now, name=name, **fields)
            if results:
                self.stream.add("args", self.thread, self.now, **results)
            self.stream.add("end", self.thread, self.now + duration)
        self.now += duration

    def queue_for_core(self, duration):
        self.runnable += duration
        self.now += duration

    def submit(self, *work, blocks=False, frame=None):
        """Each piece of work is (name, duration, fields, inner work...), in one command buffer."""
        self.submits += 1
        fields = {"submission": self.submits, "frame": self.frame if frame is None else frame}
        start = max(self.now, self.gpu_done)
        whole = ("cmd_buffer", 0, {"role": "container"}, *work)
        self.gpu_done = start + length_of(whole)
        self._add_range(whole, start, 0, fields)
        self.sleep(self.gpu_done - self.now if blocks else 0, "Submit", role="submit",
                   submission=self.submits)

    def _add_range(self, work, start, depth, shared):
        name, own, fields, *inner = work
        self.stream.range(self.queue, start, start + length_of(work), name, depth=depth,
                          **shared, **fields)
        start += own
        for child in inner:
            self._add_range(child, start, depth + 1, shared)
            start += length_of(child)

    @property
    def gpu_left(self):
        return max(self.gpu_done - self.now, 0)

    def wait(self):
        self.sleep(self.gpu_left, "Wait", role="wait_gpu")

    def poll(self):
        if not hasattr(self, "polling"):
            self.polling = self.track(NAMED, "Polling")
        self.stream.scope(self.polling, self.now, self.gpu_done, "Poll", role="poll_gpu",
                          **{"tid:uint": self.tid})
        self.run(self.gpu_left)

    def present(self, duration=0, vsync=1, step=None):
        (step or self.sleep)(duration, "Present", role="present", **{"vsync:uint": vsync})
        self.sample()
        self.stream.add("frame", self.thread, self.now, frame=self.frame)
        self.frame += 1

    def report(self, folder, *options):
        self.trace = save(self.stream, folder)
        return report(self.trace, *options)

    def text(self, *options):
        """Of the trace that report() has written."""
        return utrace("report", *options, self.trace).stdout


def length_of(work):
    return work[1] + sum(map(length_of, work[3:]))


def label(name, *inner):
    return (name, 0, {"role": "label"}, *inner)


def compute(duration, **args):
    return ("compute", duration, {"role": "dispatch", **args})


def render_pass(duration, width=64, height=32, **args):
    sizes = {"width:uint": width, "height:uint": height}
    return ("render_pass", duration, {"role": "pass", **sizes, **args})


def hotspots(result):
    return [(row["title"], row["count"], row["self_ns"]) for row in result["hotspots"]]


def delays(explained):
    """The causes of a worst frame or of start-up, which must add up to its delay."""
    found = [(cause["title"], cause["delay_ns"]) for cause in explained["causes"]]
    assert sum(delay for _, delay in found) == explained.get("delay_ns", explained["time_ns"])
    return found
