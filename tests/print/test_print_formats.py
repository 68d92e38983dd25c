"""Text, CSV, JSON and ranges, and the files that they go to."""
import csv
import gzip
import io
import json
import re
import resource

import pytest
from print_scenes import events, messages, outline, play, program
from support import build, run
from support.scopes import report


def test_csv_rows_carry_the_text_formats_arguments():
    assert play("print_csv", "label", "plain")[0].splitlines() == [
        "frame,batch,time_ns,event,", "0,0,1000,label,len=5, text=plain, ", "0,0,1100,remark,plain"]


@pytest.mark.parametrize("text", ["a,b", 'say "hi"', "two\nlines", "cr\r", "back\\slash", "é"])
def test_csv_value_stays_one_cell(text):
    out = play("print_csv", "label", text)[0]
    _, label, remark = csv.reader(io.StringIO(out, newline=""))
    assert label[4:] == [f"len={len(text.encode())}", f" text={text}", " "]
    assert remark[4:] == [text]
    assert ('"' in out) == any(character in text for character in ',"\r\n')


def test_csv_free_text_is_no_formula():
    assert play("print_csv", "label", "=1+1")[0].splitlines()[2] == "0,0,1100,remark, =1+1"


def test_later_contexts_are_numbered():
    assert play("print_csv", "one_after_another")[0].splitlines()[1:] == [
        "0,0,1000,start_pass,id=0, ", "0,0,1100,end_pass,",
        "0,0,1000,start_pass,id=1, ctx=1", "0,0,1100,end_pass,ctx=1"]
    assert re.findall("END OF.*", play("print", "one_after_another")[0]) == [
        "END OF FRAME 0", "END OF FRAME 0 (ctx 1)"]


@pytest.mark.parametrize("name", [None, "out.json", "out.json.gz"])
@pytest.mark.parametrize("scene, frames", [
    ("nothing", []),
    ("one_after_another", [(0, 0, [0]), (1, 0, [1])]),
    ("overlapping_frames", [(0, 0, [0, 1]), (0, 1, [2]), (1, 0, [10]), (1, 1, [11, 12])]),
    ("exit_without_fini", [(0, 0, [0]), (0, 1, [1]), (1, 0, [2])]),
])
def test_json_has_each_frame_once_and_whole(tmp_path, name, scene, frames):
    text, err = play("print_json", scene, UTRACE_FILE=tmp_path / name if name else "")
    if name and (scene != "nothing" or (tmp_path / name).exists()):
        text = (gzip.open if name.endswith(".gz") else open)(tmp_path / name, "rt").read()
    assert (sorted(outline(text)), err) == (frames, "")


def test_json_file_is_valid_as_soon_as_fini_returns(tmp_path):
    play("print_json", "quick_exit_after_fini", UTRACE_FILE=tmp_path / "out")
    assert outline((tmp_path / "out").read_text()) == [(0, 0, [0])]


def test_open_frame_holds_others_back_only_so_far():
    names = [event["event"] for event in events(play("print_json", "endless_frame")[0])]
    assert names == ["start_pass", "end_pass", *["label"] * 200, "start_pass", "end_pass"]


def test_file_name_takes_process_and_context(tmp_path):
    play("print_json", "overlapping_frames", UTRACE_FILE=tmp_path / "%p-%i.json.gz")
    first, second = sorted(tmp_path.iterdir())
    pid = re.fullmatch(r"(\d+)-0\.json\.gz", first.name)[1]
    assert second.name == f"{pid}-1.json.gz"
    assert outline(gzip.decompress(first.read_bytes())) == [(0, 0, [0, 1]), (0, 1, [2])]
    assert outline(gzip.decompress(second.read_bytes())) == [(0, 0, [10]), (0, 1, [11, 12])]


def test_forked_child_writes_beside_its_parent(tmp_path):
    play("print_json", "forked", variant="default", UTRACE_FILE=tmp_path / "out.json")
    child, = tmp_path.glob("out.*.json")
    assert outline((tmp_path / "out.json").read_text()) == [(0, 0, [0, 1])]
    assert outline(child.read_text()) == [(0, 0, [10])]


def test_ranges_are_nested_and_grouped():
    assert play("ranges", "nested_draws") == ("", """\
GPU ranges of context 0, in 2 frames
range                count        total us         mean us    us per frame
pass                     2           1.400           0.700           0.700
  draw shader=0          4           0.400           0.100           0.200
  draw shader=1          2           0.200           0.100           0.100
""")


def test_descriptors_written_by_hand():
    assert messages(play("print", "hand_written")[0]) == ["bare", 'printed: value "7"']
    assert [event["params"] for event in events(play("print_json", "hand_written")[0])] == [
        {}, {"unstructured": 'value "7"'}]


@pytest.mark.parametrize("words, names", [
    ("", "start_pass end_pass remark"),
    ("stall -pass", "remark stall"),
    (" ,-all,,+label ", "remark"),
    ("-pass,all,-label", "start_pass end_pass stall"),
    ("+stall,-stall,-label", "start_pass end_pass"),
])
def test_toggle_words_apply_in_order(words, names):
    out, err = play("print_json", "toggles", SCENE_TRACEPOINT=words)
    assert ([event["event"] for event in events(out)], err) == (names.split(), "")


def test_help_lists_toggles_and_defaults():
    _, err = play("", "toggles", SCENE_TRACEPOINT="-pass,help")
    assert [line.split()[1:] for line in err.splitlines()[1:]] == [
        ["pass", "on"], ["draw", "on"], ["label", "on"], ["stall", "off"]]


@pytest.mark.parametrize("words, known", [("-pass,+stall", 1), ("-pass,oops,+stall", 0)])
def test_toggles_switch_from_code(words, known):
    out, err = play("print_json", "toggles", words, SCENE_TRACEPOINT="-label")
    assert [event["event"] for event in events(out)] == ["start_pass", "end_pass", "stall"]
    assert err.endswith(f"known={known} stall=1\n")


@pytest.mark.parametrize("words", ["print", "print_csv", "print_json"])
def test_report_reads_a_file_of_two_contexts(tmp_path, words):
    play(words, "overlapping_frames", UTRACE_FILE=tmp_path / "out")
    report = json.loads(run([build().utrace, "report", "--json", tmp_path / "out"]).stdout)
    assert (report["unmatched"], report["truncated"]) == (0, False)
    assert [(each["name"], each["count"], each["total_ns"]) for each in report["ranges"]] == [
        ("pass", 6, 600)]


@pytest.mark.parametrize("name", ["out", "out.gz"])
@pytest.mark.parametrize("words", ["print", "print_csv", "print_json"])
def test_a_file_that_ran_out_of_room_reads_as_cut(tmp_path, words, name):
    def size_and_report(limit):
        run([program("default"), "two_threads"], {"UTRACE": words, "UTRACE_FILE": tmp_path / name},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
        return (tmp_path / name).stat().st_size, report(tmp_path / name)

    size, whole = size_and_report(resource.RLIM_INFINITY)
    _, cut = size_and_report(size * 3 // 4)
    assert (whole["truncated"], cut["truncated"]) == (False, True)
    assert 0 < cut["ranges"][0]["count"] < whole["ranges"][0]["count"]
