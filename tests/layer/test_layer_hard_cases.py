"""Hard ways to record and submit, under the validation layer and AddressSanitizer.

Every scene also submits the stage's set-up, and most of them an empty command buffer."""
import functools
import re

import pytest

import layered
from support import sql


@pytest.fixture(params=layered.STACKS)
def play(request, tmp_path):
    return functools.partial(layered.play, tmp_path, stack=request.param, layer="asan")


def in_sequence(ranges):
    return all(a.start < a.end <= b.start for a, b in zip(ranges, ranges[1:]))


def numbers(last):
    return [str(number) for number in range(1, last + 1)]


def test_submitted_100_times(play):
    trace = play("resubmitted")
    assert trace.counts == {"cmd_buffer": 102, "compute": 100}
    assert in_sequence(trace.named("compute"))


def test_twice_in_one_submit(play):
    trace = play("twice_in_one_submit")
    assert trace.counts == {"cmd_buffer": 4, "compute": 2}
    assert in_sequence(trace.named("compute"))


def test_freed_or_reset_before_its_results_are_read(play):
    trace = play("freed_early")
    assert trace.counts == {"cmd_buffer": 31, "compute": 30}
    assert trace.values("compute", "groups_x") == numbers(30)


def test_secondaries_outside_and_in_both_kinds_of_pass(play):
    trace = play("secondaries")
    assert trace.counts == {"cmd_buffer": 3, "secondary_cmd_buffer": 8, "render_pass": 4,
                            "draw": 6, "compute": 2}
    assert [found.parent for found in trace.named("secondary_cmd_buffer")] == [
        "cmd_buffer", "render_pass", "render_pass", "render_pass"] * 2
    assert {found.parent for found in trace.named("draw")} == {"secondary_cmd_buffer"}
    assert trace.values("render_pass", "draws") == ["2", "1"] * 2


def test_what_encloses_a_simultaneous_secondary_is_timed(play):
    trace = play("simultaneous_secondary")
    assert trace.counts == {"cmd_buffer": 3, "render_pass": 2}
    assert trace.values("render_pass", "draws") == ["2"] * 2
    assert trace.stderr.count("SIMULTANEOUS_USE") == 1


def test_multiview(play):
    trace = play("multiview")
    assert trace.counts == {"cmd_buffer": 3, "secondary_cmd_buffer": 2, "render_pass": 4,
                            "draw": 6, "compute": 2, "second subpass": 2}
    assert trace.values("render_pass", "view_mask layers subpasses color_formats load_op") == [
        "0x3 2 2 R8G8B8A8_UNORM LOAD", "0x3 2 1 R8G8B8A8_UNORM LOAD"] * 2
    assert trace.values("draw", "vertices") == ["3", "6", "9"] * 2
    assert in_sequence(trace.named("render_pass"))


def test_a_pass_suspended_across_command_buffers(play):
    trace = play("suspended")
    assert trace.counts == {"cmd_buffer": 8, "piece": 6, "render_pass": 6, "draw": 6}
    assert trace.values("render_pass", "flags") == [
        "SUSPENDING", "SUSPENDING|RESUMING", "RESUMING"] * 2
    assert trace.values("draw", "vertices") == ["3", "6", "9"] * 2
    assert all(map(layered.Range.encloses, trace.named("render_pass"), trace.named("draw")))


def test_labels_that_span_command_buffers_and_submits(play):
    trace = play("spanning_labels")
    assert trace.counts == {"cmd_buffer": 5, "compute": 3, "outer": 1, "inner": 1}
    for name, inside in (("outer", [True, True, True]), ("inner", [True, True, False])):
        assert list(map(trace.named(name)[0].encloses, trace.named("compute"))) == inside


def test_timeline_waits_before_their_signal_through_submit2(play):
    trace = play("wait_before_signal", host_signals=True)
    assert trace.counts == {"cmd_buffer": 22, "compute": 20}
    assert trace.values("compute", "groups_x") == numbers(20)
    assert sql(trace.path, """
        select count(*) as n from gpu_slice gpu join slice cpu
        on gpu.submission_id = extract_arg(cpu.arg_set_id, 'debug.submission_id')
        where gpu.name = 'compute' and cpu.name = 'vkQueueSubmit2'""") == [[{"n": 20}]]


def test_a_queue_created_with_flags_on_a_second_device(play):
    trace = play("flagged_queue", validate=False)
    assert trace.counts == {"cmd_buffer": 4, "flagged": 2}
    assert len({found.track for found in trace.named("cmd_buffer")}) == 2


def test_several_instances(play):
    trace = play("several_instances")
    assert trace.counts == {"cmd_buffer": 6, "compute": 4}
    assert trace.values("compute", "groups_x") == ["2", "3", "1", "1"]
    assert len({found.track for found in trace.named("compute")}) == 3


def test_several_recording_threads(play):
    trace = play("threads")
    assert trace.counts == {"cmd_buffer": 102, "compute": 100}
    assert sorted(trace.values("compute", "groups_x")) == sorted(numbers(25) * 4)


def test_100000_draws(play):
    trace = play("many_draws")
    assert trace.counts == {"cmd_buffer": 2, "render_pass": 1, "draw": 100000}


def test_a_dispatch_that_overwrites_its_own_arguments(play):
    trace = play("consumed_arguments")
    assert trace.values("compute_indirect", "groups_x groups_y groups_z") == ["1 2 1", "9 2 1"]


def test_all_of_them_mixed_at_random(play):
    trace = play("mixed")
    work = [found for found in trace.ranges if found.name.startswith(("draw", "compute"))]
    assert [found.args.get("vertices") or found.args["groups_x"] for found in work] == re.findall(
        r"^ran (\d+)$", trace.stdout, re.M)
    assert len(work) > 100 and "utrace:" not in trace.stderr
    for draw in (found for found in work if found.name.startswith("draw")):
        assert any(found.encloses(draw) for found in trace.named("render_pass"))
