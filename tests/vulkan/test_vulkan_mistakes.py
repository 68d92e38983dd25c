"""Each mistake with the engine API gets one message, which names the call that cures it."""
import collections
import json

import pytest

from scenery import play

FRAME_NS = 116_000  # on the model: ten workgroups and a fill


def make(folder, mistake, frames=3, **env):
    return play(folder, "engine", "mistake", frames, fake={}, env={"MISTAKE": mistake, **env})


@pytest.mark.parametrize("mistake, frames, cure, timed", [
    ("plain submit", 1, "u_trace_vk_submit2(), in place of vkQueueSubmit()", {}),
    ("some plain submits", 20, "in place of vkQueueSubmit()",
     {"outer": 10, "work": 10, "fill": 10}),
    ("plain execute", 3, "in place of vkCmdExecuteCommands()", {"outer": 3, "work": 3}),
    ("no begin", 3, "without u_trace_vk_begin()", {}),
    ("one begin", 3, "without u_trace_vk_begin()", {"outer": 1, "work": 1, "fill": 1}),
    ("no end", 3, "without u_trace_vk_end()", {"outer": 3, "work": 3, "fill": 3}),
    ("no end of range", 1, '"outer" starts but never ends', {"work": 1, "fill": 1}),
    ("no end of range", 70, "follow each trace_start_annotation()", {"work": 70, "fill": 70}),
], ids=lambda value: "" if isinstance(value, dict) else str(value)[:20])
def test_a_mistake_is_named_once(tmp_path, mistake, frames, cure, timed):
    outcome = make(tmp_path, mistake, frames)
    [message] = outcome.stderr.splitlines()
    assert cure in message
    assert collections.Counter(found["name"] for found in outcome.ranges if found["dur"]) == timed


def test_a_missing_end_does_not_hide_the_work_inside_it(tmp_path):
    report = json.loads(make(tmp_path, "no end of range").report("--json"))
    assert report["unmatched"] == 3
    assert sum(spot["self_ns"] for spot in report["hotspots"]
               if spot["domain"] == "gpu") == 3 * FRAME_NS


@pytest.mark.parametrize("mistake", ["none", "none, but a frame is thrown away"])
def test_a_correct_program_hears_nothing(tmp_path, mistake):
    outcome = make(tmp_path, mistake)
    assert (outcome.stderr, outcome.durations("outer")) == ("", [FRAME_NS] * 3)


@pytest.mark.parametrize("mistake", ["plain submit", "no begin", "one begin"])
def test_nothing_is_said_while_nothing_is_traced(tmp_path, mistake):
    assert make(tmp_path, mistake, UTRACE_PFTRACE=None).stderr == ""
