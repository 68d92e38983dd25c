"""Runs the scenes, traced by the layer or as an engine, on a real or a faked GPU."""
import collections
import dataclasses
import functools
import re
from pathlib import Path

from support import FAILING_ALLOCATOR, build, run, sql, stacked_layers
from support.gpu_model import MODEL_LAYER, model_folder, model_settings

HERE = Path(__file__).parent
NO_TIMESTAMPS, TRANSFER_ONLY = 1, 2  # the fake GPU's queue families
MODES = ["engine", "layer"]


@functools.cache
def program(variant, failing_allocator=False):
    sources = [HERE / name for name in ("scenes.c", "stage.c", "stalls.c", "passes.c",
                                        "mistakes.c")]
    return build(variant).compile(
        sources + [FAILING_ALLOCATOR] * failing_allocator, vkx=True,
        definitions=[HERE / "tracepoints.py"],
        shaders=[HERE / name for name in ("busy.comp", "busy.frag", "cover.vert")])


@dataclasses.dataclass
class Outcome:
    stdout: str
    stderr: str
    trace: Path

    @functools.cached_property
    def ranges(self):
        """In the order of their starts."""
        return sql(self.trace, "select name, ts, dur, ts + dur as end, submission_id, arg_set_id "
                               "from gpu_slice order by ts, dur desc")[0]

    def named(self, name):
        return [found for found in self.ranges if found["name"] == name]

    def durations(self, name):
        return [found["dur"] for found in self.named(name)]

    def report(self, *options):
        return run([build().utrace, "report", *options, self.trace]).stdout

    @property
    def counts(self):
        return collections.Counter(found["name"] for found in self.ranges)

    @property
    def windows(self):
        """For each submit that was waited for: the time before it, and that after its fence."""
        return [(int(before), int(after))
                for before, after in re.findall(r"^window (\d+) (\d+)$", self.stdout, re.M)]

    @property
    def calls(self):
        """What the fake GPU counted."""
        line = re.search(r"^calls (.*)$", self.stdout, re.M)[1]
        return {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", line)}

    @property
    def dropped(self):
        return sql(self.trace, "select total(extract_arg(arg_set_id, 'debug.count')) as count "
                               "from slice where category = 'utrace.loss'")[0][0]["count"]

    @property
    def hangs(self):
        """Each report in the trace, as its arguments and its name."""
        rows = sql(self.trace, "select slice.id, name, key, display_value from slice "
                               "join args using (arg_set_id) where category = 'utrace.hang'")[0]
        reports = collections.defaultdict(dict)
        for row in rows:
            reports[row["id"]] |= {"name": row["name"],
                                   row["key"].removeprefix("debug."): row["display_value"]}
        return list(reports.values())

    def handle(self, name):
        return re.search(rf"^commands {name} (\S+)$", self.stdout, re.M)[1]


def play(folder, mode, scene, number, *, family=0, stack="debian", variant="default",
         validate=False, host_signals=False, fake=None, env=None):
    """`fake` holds the fake GPU's settings, in lower case and without their prefix."""
    trace = folder / "scene.pftrace"
    ours = {"VK_LAYER_UTRACE_gpu": build(variant).make("layer")} if mode == "layer" else {}
    faked = {} if fake is None else {MODEL_LAYER: model_folder()}
    variables = {
        **stacked_layers(stack, above=ours, validate=validate, below=faked,
                         host_signals=host_signals),
        **model_settings(count_calls=1, families=family or None, **(fake or {})),
        "UTRACE_PFTRACE": trace,
        "ASAN_OPTIONS": "detect_leaks=0",  # the drivers leak, and are unloaded before the report
        **(env or {}),
    }
    executable = program(variant, "FAIL_WHAT" in variables)
    done = run([executable, mode, scene, number, family], variables, timeout=120)
    messages = re.findall(r".*Validation.*\n.*", done.stdout + done.stderr)
    assert not messages, "\n".join(messages)
    return Outcome(done.stdout, done.stderr, trace)
