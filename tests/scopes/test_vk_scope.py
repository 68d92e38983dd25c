"""U_TRACE_VK_SCOPE and its other forms, with the validation layer below ours."""
import json

import pytest

from support import ROOT, assert_healthy, build, run, sql, stacked_layers, validated
from support.gpu_model import model_env

FILLS = """select extract_arg(s.arg_set_id, 'bytes') as size, p.name from gpu_slice s
           join gpu_slice p on p.id = s.parent_id where s.name = 'fill_buffer' order by s.ts"""
TREE = """select s.name, p.name as parent from gpu_slice s join gpu_slice p on p.id = s.parent_id
          where s.name != 'fill_buffer' and extract_arg(s.arg_set_id, 'abandoned') is null
          order by s.ts, s.depth"""


def program(static=False):
    return build().compile("tests/scopes/scenes.c", vkx=True, static=static)


def rows(trace, query):
    return [tuple(row.values()) for row in sql(trace, query)[0]]


def report(trace, *options):
    return json.loads(run([build().utrace, "report", "--json", *options, trace]).stdout)


def with_layer():
    return stacked_layers("debian", above={"VK_LAYER_UTRACE_gpu": build().make("layer")},
                          validate=True, below={}, host_signals=False)


@pytest.fixture
def record(tmp_path):
    def record(scene, *options, static=False, env=None, messages=(), unmatched=0):
        trace = tmp_path / "t.pftrace"
        done = run([build().utrace, "record", "-o", trace, *options, "--", program(static), scene],
                   env or validated("debian"))
        assert "Validation" not in done.stdout + done.stderr
        said = [line for line in done.stderr.splitlines() if line.startswith("utrace: ")][:-1]
        assert len(said) == len(messages) and all(map(str.__contains__, said, messages)), said
        assert_healthy(trace)
        found = report(trace)
        assert (found["dropped"], found["unmatched"]) == (0, unmatched)
        return trace

    return record


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_ranges_hold_the_layers_and_are_linked_to_their_recording(record, static):
    trace = record("nested", static=static)
    assert rows(trace, FILLS) == [
        ("4", "cascade 1 of sun"), ("8", "cascade 2 of sun"), ("12", "cmd_buffer")] * 2
    assert rows(trace, TREE) == [("shadows 100%", "cmd_buffer"),
                                 ("cascade 1 of sun", "shadows 100%"),
                                 ("cascade 2 of sun", "shadows 100%")] * 2
    assert rows(trace, """select c.name, count(*), min(g.name = c.name and c.dur > 0)
                          from slice c join gpu_slice g on extract_arg(g.arg_set_id, 'recording_id')
                            = extract_arg(c.arg_set_id, 'debug.recording_id')
                          group by c.id order by c.ts""") == [
        ("shadows 100%", 2, 1), ("cascade 1 of sun", 2, 1), ("cascade 2 of sun", 2, 1)]


@pytest.mark.parametrize("layer", [False, True], ids=["no layer", "idle layer"])
@pytest.mark.parametrize("scene", ["nested", "typed", "pairs"])
def test_no_argument_is_evaluated_while_nothing_records(scene, layer):
    done = run([program(), scene], with_layer() if layer else validated("debian"))
    assert (done.stdout, done.stderr) == ("0 evaluated\n", "")


def test_without_the_layer_it_is_a_cpu_scope(tmp_path):
    trace = tmp_path / "t.pftrace"
    done = run([program(), "nested"], {**validated("debian"), "UTRACE_PFTRACE": trace})
    assert (done.stdout, done.stderr) == ("2 evaluated\n", "")
    assert rows(trace, "select name, depth from slice order by ts") == [
        ("shadows 100%", 0), ("cascade 1 of sun", 1), ("cascade 2 of sun", 1)]


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_a_print_format_has_it_with_no_cpu_tracing(tmp_path, static):
    trace = tmp_path / "t.csv"
    done = run([program(static), "nested"],
               {**with_layer(), "UTRACE": "print_csv", "UTRACE_FILE": trace})
    assert done.stdout == "2 evaluated\n"
    assert {row["name"]: row["count"] for row in report(trace)["ranges"]} == {
        "cmd_buffer": 2, "shadows 100%": 2, "cascade 1 of sun": 2, "cascade 2 of sun": 2,
        "fill_buffer": 6}


def test_typed_arguments_and_names_that_vary(record):
    trace = record("typed")
    assert [name for _, name in rows(trace, FILLS)] == ["first", "50%s", "(unnamed scope)"]
    assert rows(trace, TREE)[-1] == ("unusual 1.5", "cmd_buffer")
    columns = ", ".join(f"extract_arg(arg_set_id, '{key}')"
                        for key in ("size", "bias", "scale", "hdr", "heap"))
    assert rows(trace, f"select {columns} from gpu_slice where name = 'upload' order by ts") == [
        (size, "-1", "0.5", "true", "vram") for size in "008"]
    assert {(row["domain"], row["by"]["size"]): row["count"]
            for row in report(trace, "--by", "size")["ranges"] if row["name"] == "upload"} == {
        ("gpu", "0"): 2, ("gpu", "8"): 1, ("cpu", "0"): 2, ("cpu", "8"): 1}


def test_begins_and_ends_pair_by_command_buffer_on_any_thread(record):
    trace = record("pairs")
    assert rows(trace, FILLS) == [
        ("4", "a 1"), ("12", "cmd_buffer"), ("8", "b"), ("16", "cmd_buffer")]
    assert rows(trace, """select name, dur from slice where extract_arg(arg_set_id,
                          'debug.recording_id') is not null order by ts""") == [
        ("a 1", 0), ("b", 0)]


def test_a_block_may_outlast_its_recording(record):
    trace = record("outlasting")
    assert rows(trace, FILLS) == [("4", "ended"), ("8", "next recording"), ("12", "freed")]
    assert {parent for _, parent in rows(trace, TREE)} == {"cmd_buffer"}


def test_each_mistake_gets_one_message(record):
    trace = record("mistakes", unmatched=10, messages=[
        '"too early" is not timed', "more than 32 deep", "has no U_TRACE_VK_END"])
    assert rows(trace, FILLS) == [("4", "cmd_buffer")]
    assert [name for name, _ in rows(trace, TREE)] == ["deep"] * 31


def test_an_outer_scope_abandons_those_that_a_jump_skipped(record):
    trace = record("jumped", unmatched=2)  # the range, and the CPU scope of its recording
    assert rows(trace, FILLS) == [("4", "outer"), ("8", "recovery"), ("12", "cmd_buffer")]
    assert rows(trace, TREE) == [("outer", "cmd_buffer"), ("recovery", "outer")]
    assert rows(trace, """select name, dur from gpu_slice
                          where extract_arg(arg_set_id, 'abandoned') = 'true'""") == [
        ("skipped", 0)]


def test_an_end_never_closes_a_scope_that_is_not_its_own(record):
    trace = record("overlapping", unmatched=2)
    assert rows(trace, FILLS) == [("4", "block"), ("8", "outer"), ("12", "cmd_buffer")]


def test_a_print_format_keeps_that_a_scope_was_abandoned(tmp_path):
    trace = tmp_path / "t.csv"
    run([program(), "jumped"], {**with_layer(), "UTRACE": "print_csv", "UTRACE_FILE": trace})
    found = report(trace)
    assert found["unmatched"] == 1
    assert {row["name"] for row in found["ranges"] if row["count"] and row["total_ns"]} == {
        "cmd_buffer", "outer", "recovery", "fill_buffer"}


def test_in_a_pass_and_a_secondary(record):
    names = ["around the pass", "render_pass", "in the pass", "secondary_cmd_buffer",
             "in the secondary"]
    assert rows(record("in_a_pass"), TREE) == list(zip(names, ["cmd_buffer", *names]))


def test_a_tiler_gives_the_pass_the_scopes_that_it_holds(record):
    trace = record("in_a_pass", env=model_env(model="tiler"), messages=["renders in tiles"])
    assert rows(trace, "select extract_arg(arg_set_id, 'labels') from gpu_slice "
                       "where name = 'render_pass'") == [("in the pass, in the secondary",)]


def test_the_label_toggle_switches_the_gpu_ranges(record):
    assert rows(record("nested", "--tracepoints", "-label"), TREE) == []


@pytest.mark.parametrize("compiler", ["gcc -std=c11", "clang -std=c11", "g++ -xc++ -std=c++11",
                                      "clang++ -xc++ -std=c++20"])
def test_no_warnings_and_no_library_when_disabled(tmp_path, compiler):
    command = [*compiler.split(), "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion",
               "-Wformat-security", f"-I{ROOT / 'include'}", ROOT / "tests/scopes/forms.c"]
    assert run([*command, "-O2", "-c"], cwd=tmp_path).stderr == ""
    assert run([*command, "-DU_TRACE_DISABLE"], cwd=tmp_path).stderr == ""
    run([tmp_path / "a.out"])
