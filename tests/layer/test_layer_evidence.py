"""What the layer records for the report: names, compiles, waits, sizes and the threads' times."""
from pathlib import Path

import pytest

from layered import HERE, Trace, play, scenes
from support import build, run, sql, vulkan_env
from support.gpu_model import model_env

MS = 1_000_000
POLLS = """
    select slice.name, sum(extract_arg(arg_set_id, 'debug.polls')) as polls, sum(dur) as ns
    from slice join track on track_id = track.id
    where track.name = 'Polling, thread ' || extract_arg(arg_set_id, 'debug.tid')
    group by 1 order by min(ts)"""


def test_a_dispatch_takes_the_best_name_that_there_is(tmp_path):
    trace = play(tmp_path, "shader_names", "debian")
    names = ["pipeline", "module", "b.sla", "reduce4", "-"]
    assert trace.values("compute", "shader_name") == names
    assert {found.parent for found in trace.named("compute")} == {"(unnamed label)"}

    # A pipeline gets its own name only after it is made.
    compiles = trace.scope_values("vkCreateComputePipelines", "shader_name pipelines cache")
    assert compiles[1:] == [f"{name} 1 none" for name in ["module", *names[1:]]]
    compiled = trace.scope_values("vkCreateComputePipelines", "shader")[1:]
    assert [int(value, 16) for value in compiled] == [
        int(value, 16) for value in trace.values("compute", "shader")]


def test_a_pass_carries_its_shaders_and_attachments_without_draws(tmp_path):
    trace = play(tmp_path, "pass_names", "debian", tracepoints="", layer="asan")
    assert "draw" not in trace.counts
    assert trace.values("render_pass", "attachments draws pipelines shader_name") == [
        "- 0 0 -", "frame 1 1 dots", "image 3 2 dots, shadows", "view 4 2 shadows, dots",
        "layers 1 1 -"]

    dots, _, shadows = play(tmp_path, "pass_names", "debian").values("draw", "shader")[:3]
    both = f"{(int(dots, 16) + int(shadows, 16)) % 2**64:016x}"
    assert trace.values("render_pass", "shader shaders") == [
        f"{0:016x} -", f"{dots} {dots[:8]}", f"{both} {dots[:8]}+{shadows[:8]}",
        f"{both} {shadows[:8]}+{dots[:8]}", f"{dots} {dots[:8]}"]


def record(folder, scene, *options, stack="debian", env=None, **run_options):
    path = folder / "trace.pftrace"
    done = run([build().utrace, "record", "-o", path, *options, "--", scenes("default"), scene],
               env or vulkan_env(stack), cwd=folder, **run_options)
    return Trace(path, done) if done.returncode == 0 else done


def test_a_compile_says_whether_the_cache_was_hit(tmp_path):
    """Lavapipe's pipeline cache holds nothing."""
    trace = record(tmp_path, "cached", stack="swiftshader")
    assert trace.scope_values("vkCreateComputePipelines", "cache") == ["none", "miss", "hit"]


def spirv(folder, source):
    version = "vulkan1.2" if source.endswith(".rgen") else "vulkan1.0"
    run(["glslangValidator", "--target-env", version, HERE / source, "-o", folder / "spv"])
    return (folder / "spv").read_bytes()


def test_shaders_are_saved_under_the_hashes_that_ranges_show(tmp_path):
    trace = record(tmp_path, "pass_names", "--shaders", "saved", "--tracepoints", "+draw")
    dots, _, shadows = trace.values("draw", "shader")[:3]
    files = {file.name: file.read_bytes() for file in (tmp_path / "saved").iterdir()}
    assert len(files) == 5  # with the stage's compute shader
    for shader, fragment in ((dots, "white.frag"), (shadows, "black.frag")):
        assert files[f"{shader}.vert.spv"] == spirv(tmp_path, "dot.vert")
        assert files[f"{shader}.frag.spv"] == spirv(tmp_path, fragment)


def test_linked_libraries_have_the_hash_and_the_files_of_the_whole_pipeline(tmp_path):
    whole = record(tmp_path, "pass_names", "--tracepoints", "+draw").values("draw", "shader")[2]
    trace = record(tmp_path, "libraries", "--shaders", "saved", stack="new")
    assert trace.values("render_pass", "shader shader_name") == [f"{whole} dot+black"]
    assert sorted(file.name for file in (tmp_path / "saved").glob(f"{whole}*")) == [
        f"{whole}.frag.spv", f"{whole}.vert.spv"]


@pytest.mark.parametrize("scene, work, suffix", [
    ("shader_objects", "compute", "comp"),
    ("rays", "trace_rays", "0.rgen"),
])
def test_shader_objects_and_ray_tracing_stages_are_saved(tmp_path, scene, work, suffix):
    done = run([build("vulkan-new").utrace, "record", "-o", tmp_path / "trace", "--shaders",
                tmp_path / "saved", "--", scenes("vulkan-new"), scene], vulkan_env("new"))
    shader, = set(Trace(tmp_path / "trace", done).values(work, "shader"))
    saved, = (tmp_path / "saved").glob(f"{shader}*")
    assert saved.name == f"{shader}.{suffix}.spv"
    assert saved.read_bytes() == spirv(tmp_path, "idle" + Path(saved.stem).suffix)


def test_a_folder_for_shaders_that_cannot_be_made_is_refused(tmp_path):
    (tmp_path / "file").write_text("kept")
    done = record(tmp_path, "cached", "--shaders", "file", check=False)
    assert (done.returncode, done.stderr) == (
        1, "utrace: cannot save shaders in file: Not a directory\n")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("file", "kept")]


def test_polling_is_a_wait_only_where_the_thread_does_nothing_else(tmp_path):
    trace = play(tmp_path, "polling", "debian", host_signals=True, validate=False)
    polls, waiters = sql(trace.path, POLLS, """
        select count(*) as waits from slice join thread_track on track_id = thread_track.id
        where slice.name = 'vkWaitForFences' group by utid order by min(ts)""")
    assert [(row["name"], row["polls"]) for row in polls] == [
        ("vkGetFenceStatus", 20), ("vkGetSemaphoreCounterValue", 20), ("vkWaitForFences", 20)]
    assert polls[1]["ns"] >= 19 * MS
    assert [row["waits"] for row in waiters] == [1] * 6  # the set-up's, and one on each waiter


def test_polls_of_events_and_of_query_results(tmp_path):
    polls, = sql(record(tmp_path, "other_polls", env=model_env()).path, POLLS)
    assert [(row["name"], row["polls"]) for row in polls] == [
        ("vkGetEventStatus", 20), ("vkGetQueryPoolResults", 20)]


def test_one_poll_is_a_wait_only_if_the_driver_blocks_in_it(tmp_path):
    trace = record(tmp_path, "single_polls", env=model_env(block_ms=30))
    (poll,), = sql(trace.path, POLLS)
    assert (poll["name"], poll["polls"]) == ("vkGetQueryPoolResults", 1)
    assert trace.report["gpu_wait"]["total_ns"] > poll["ns"] >= 30 * MS


def test_a_threads_times_tell_running_from_sleeping(tmp_path):
    trace = play(tmp_path, "busy_then_asleep", "debian", validate=False)
    samples, submits = sql(trace.path, """
        select ts, extract_arg(arg_set_id, 'debug.running_ns') as running,
               extract_arg(arg_set_id, 'debug.runnable_ns') as runnable,
               extract_arg(arg_set_id, 'debug.process_running_ns') as process
        from slice where name = 'thread_times' order by ts""",
                           "select ts from slice where name = 'vkQueueSubmit' order by ts")
    first, second, third = ([sample for sample in samples if sample["ts"] <= submit["ts"]][-1]
                            for submit in submits[1:4])

    def split(start, end):
        wall, running, runnable = (end[key] - start[key] for key in ("ts", "running", "runnable"))
        return running, wall - running - runnable

    running, _ = split(first, second)
    assert 30 * MS <= running <= second["process"] - first["process"] + MS
    assert running < 40 * MS
    running, asleep = split(second, third)
    assert running < 10 * MS and asleep > 45 * MS


def test_allocations_mappings_and_modules_have_their_sizes(tmp_path):
    trace = play(tmp_path, "memory", "debian")
    size = 256 << 20
    assert trace.scope_values("vkAllocateMemory", "bytes")[-1] == str(size)
    assert trace.scope_values("vkMapMemory", "bytes")[-2:] == [str(size - 4096), "100"]
    assert trace.scope_values("vkFreeMemory", "bytes")[0] == str(size)
    assert trace.scope_values("vkCreateShaderModule", "bytes")[-1] == str(
        len(spirv(tmp_path, "idle.comp")))


def test_labels_that_never_end_are_named(tmp_path):
    trace = record(tmp_path, "unended_labels")
    assert trace.counts == {"cmd_buffer": 11, "compute": 10, "token": 10}
    assert trace.report["unmatched"] == 10
    for label, work in zip(trace.named("token"), trace.named("compute")):
        assert label.start == label.end <= work.start
    # From the fourth on, the label is known never to end, and the timeline has one lane again.
    assert [found.parent for found in trace.named("compute")[3:]] == ["cmd_buffer"] * 7
    assert "token (10)" in run([build().utrace, "report", trace.path]).stdout
