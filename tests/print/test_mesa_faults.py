"""Inputs on which Mesa 24.3 goes wrong."""
import json
import os

import pytest
from print_scenes import HEADING, events, messages, outline, play

AWKWARD = b'a "b" \\ \n\x1b[0m \xff caf\xc3\xa9'


def test_label_is_escaped_in_json():
    label, remark = events(play("print_json", "label", os.fsdecode(AWKWARD))[0])
    assert label["params"]["text"] == 'a "b" \\ \n\x1b[0m \ufffd café'
    assert remark["params"] == {"unstructured": label["params"]["text"]}


def test_label_is_escaped_in_text():
    escaped = r'a "b" \ \n\x1b[0m \xff café'
    assert messages(play("print", "label", os.fsdecode(AWKWARD))[0]) == [
        f"label: len={len(AWKWARD)}, text={escaped}, ", f"remark: {escaped}"]


@pytest.mark.parametrize("size, kept", [
    (0, ""), (2000, "x" * 2000), (65536, "x" * 65536), (65537, "x" * 65536 + "...[cut]"),
    (120000, "x" * 65536 + "...[cut]")], ids=lambda value: str(value)[:6])
def test_long_label_is_whole_up_to_the_limit(size, kept):
    out, err = play("print_json,markers", "label", "x" * size)
    assert events(out)[0]["params"]["text"] == kept
    assert err == f"label(len={size},text={kept})\n"


def test_markers_alone_have_their_string():
    assert play("markers", "label", "shadow") == ("", "label(len=6,text=shadow)\n")


@pytest.mark.parametrize("variant", ["asan", "tsan"])
def test_two_contexts_give_one_document(tmp_path, variant):
    play("print_json", "two_threads", variant=variant, UTRACE_FILE=tmp_path / "out")
    text = (tmp_path / "out").read_text()
    assert sorted(outline(text)) == [
        (context, frame, [100 * context + 3 * frame + batch for batch in range(3)])
        for context in range(2) for frame in range(10)]
    for batch in (batch for frame in json.loads(text) for batch in frame["batches"]):
        assert [event["params"] for event in batch["events"]] == [
            batch["events"][0]["params"], {}] * 300


def test_batches_of_two_contexts_never_interleave_in_text():
    batches = [messages(text) for text in play("print", "two_threads")[0].split(HEADING)[1:]]
    assert len({batch[0] for batch in batches}) == 60
    assert all(batch == [batch[0], "end_pass"] * 300 for batch in batches)


@pytest.mark.parametrize("scene, frames", [
    ("fini_after_eof", [(0, 0, [0]), (0, 1, [1])]),
    ("fini_with_queued_batches", [(0, 0, [0, 1]), (0, 1, [2, 3])]),
])
def test_fini_ends_each_frame_once(scene, frames):
    assert outline(play("print_json", scene)[0]) == frames
    assert [line for line in play("print", scene)[0].splitlines() if "FRAME" in line] == [
        "END OF FRAME 0", "END OF FRAME 1"]


def test_exit_without_fini_leaves_valid_json():
    assert sorted(outline(play("print_json", "exit_without_fini")[0])) == [
        (0, 0, [0]), (0, 1, [1]), (1, 0, [2])]


@pytest.mark.parametrize("gap", [0, 9, 10, 99999999, 100000000, 3000000000, 10**16, 10**18, -7])
def test_delta_is_the_true_one(gap):
    lines = play("print", "gap", str(gap))[0].splitlines()
    assert lines[2:4] == [f"{1000 + gap:016} {gap:+9}: end_pass", f"ELAPSED: {max(gap, 0)} ns"]


def test_misspelt_toggle_is_named():
    out, err = play("print", "toggles", SCENE_TRACEPOINT="-pas,+stall")
    assert err == ("utrace: SCENE_TRACEPOINT: unknown toggle '-pas'; "
                   "valid: all, help, pass, draw, label, stall\n")
    assert messages(out) == ["start_pass: id=0, ", "end_pass", "remark: ", "stall"]


def test_file_that_cannot_be_opened_is_named(tmp_path):
    path = tmp_path / "missing" / "out.txt"
    assert play("print", "fini_after_eof", UTRACE_FILE=path) == (
        "", f"utrace: cannot write {path}: No such file or directory\n")
